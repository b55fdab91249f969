# Where light breaks it: illuminance, hour, the sun's place, fog and glare, in both worlds.
# A bisected value takes up to 54 episodes, which show 80% in spite of two failures.
name: pylon-illuminance
task: pylon-inspection
episodes: 54
fixed_views: 3
world: {lighting: dusk}
vary:
  world.illuminance_lux: [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100, 1000]
  perception: [fusion, rgb-only]
bisect: {setting: world.illuminance_lux, harder: lower}
---
# No hour is plainly harder than the next, so each is run. 26 episodes allow for one failure.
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
episodes: 54
fixed_views: 3
world: {lighting: fog}
vary:
  world.visibility_m: [15, 30, 60, 120, 250, 500, 1000]
bisect: {setting: world.visibility_m, harder: lower}
---
name: knob-illuminance
task: knob-turn
episodes: 54
fixed_views: 3
vary:
  world.illuminance_lux: [0.03, 0.1, 0.3, 1, 3, 10, 30, 100]
bisect: {setting: world.illuminance_lux, harder: lower}
---
name: knob-glare
task: knob-turn
episodes: 54
fixed_views: 3
vary:
  world.glare_lux: [400, 1000, 3000, 8000, 20000]
bisect: {setting: world.glare_lux, harder: higher}
