# Where light breaks it: illuminance, hour, the sun's place, fog and glare, in both worlds.
# 26 episodes are the fewest that show 80% in spite of one failure.
name: pylon-illuminance
task: pylon-inspection
episodes: 26
fixed_views: 3
world: {lighting: dusk}
vary:
  world.illuminance_lux: [0.01, 0.3, 10, 1000]
  perception: [fusion, rgb-only]
---
name: pylon-hour
task: pylon-inspection
episodes: 26
fixed_views: 3
vary:
  world.hour: [3, 6, 9, 12, 18, 21]
---
# An approach, since a whole inspection looks every way.
name: pylon-sun
task: pylon-inspection
goal: approach
episodes: 26
fixed_views: 3
world: {lighting: backlit, view_angle_deg: 0}
vary:
  world.sun_elevation_deg: [5, 25]
  world.sun_bearing_deg: [0, 45, 180]
---
name: pylon-visibility
task: pylon-inspection
episodes: 26
fixed_views: 3
world: {lighting: fog}
vary:
  world.visibility_m: [15, 30, 60, 250]
---
name: knob-illuminance
task: knob-turn
episodes: 26
fixed_views: 3
vary:
  world.illuminance_lux: [0.1, 0.3, 1, 3, 100]
---
name: knob-glare
task: knob-turn
episodes: 26
fixed_views: 3
vary:
  world.glare_lux: [400, 3000, 20000]
