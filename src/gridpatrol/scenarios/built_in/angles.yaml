# Where geometry breaks it: viewing angle, distance, camera roll and misregistration.
# A bisected value takes up to 54 episodes, which show 80% in spite of two failures.
# Head-on is not the drone's easiest view, since the tower is then behind the string.
name: pylon-view
task: pylon-inspection
goal: approach
episodes: 54
fixed_views: 3
vary:
  world.view_angle_deg: [0, 30, 60]
  world.start_distance_m: [15, 25, 35, 45]
bisect: {setting: world.start_distance_m, harder: higher}
---
name: pylon-roll
task: pylon-inspection
episodes: 54
fixed_views: 3
vary:
  cameras.roll_deg: [0, 2, 5, 10, 15, 20, 30]
bisect: {setting: cameras.roll_deg, harder: higher}
---
name: pylon-misregistration
task: pylon-inspection
episodes: 54
fixed_views: 3
vary:
  cameras.misregistration_deg: [0.1, 0.4, 1, 2, 3]
bisect: {setting: cameras.misregistration_deg, harder: higher}
---
name: knob-view
task: knob-turn
episodes: 54
fixed_views: 3
vary:
  world.view_angle_deg: [0, 20, 30, 40, 50]
  world.start_distance_m: [0.2, 0.5]
bisect: {setting: world.view_angle_deg, harder: higher}
---
name: knob-roll
task: knob-turn
episodes: 54
fixed_views: 3
vary:
  cameras.roll_deg: [0, 5, 10, 15, 20, 25, 30, 35]
bisect: {setting: cameras.roll_deg, harder: higher}
---
name: knob-misregistration
task: knob-turn
episodes: 54
fixed_views: 3
vary:
  cameras.mount_error_deg: [0.5, 1, 1.5, 2, 3, 4]
bisect: {setting: cameras.mount_error_deg, harder: higher}
