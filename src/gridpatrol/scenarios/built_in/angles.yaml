# Where geometry breaks it: viewing angle, distance, camera roll and misregistration.
name: pylon-view
task: pylon-inspection
goal: approach
episodes: 26
fixed_views: 3
vary:
  world.view_angle_deg: [0, 30, 60]
  world.start_distance_m: [15, 25, 45]
---
name: pylon-roll
task: pylon-inspection
episodes: 26
fixed_views: 3
vary:
  cameras.roll_deg: [0, 5, 15, 30]
---
name: pylon-misregistration
task: pylon-inspection
episodes: 26
fixed_views: 3
vary:
  cameras.misregistration_deg: [0.1, 0.4, 1, 3]
---
name: knob-view
task: knob-turn
episodes: 26
fixed_views: 3
vary:
  world.view_angle_deg: [0, 50]
  world.start_distance_m: [0.2, 0.5]
---
name: knob-roll
task: knob-turn
episodes: 26
fixed_views: 3
vary:
  cameras.roll_deg: [0, 10, 20, 35]
---
name: knob-misregistration
task: knob-turn
episodes: 26
fixed_views: 3
vary:
  cameras.mount_error_deg: [1, 2, 4]
