# What the camera's own flaws cost: dirt, drops, defocus, compression, rolling shutter and rain.
# 26 episodes are the fewest that show 80% in spite of one failure.
name: pylon-dirt
task: pylon-inspection
goal: approach
episodes: 26
fixed_views: 3
vary:
  cameras.lens_dirt: [0.1, 0.3, 0.6]
---
name: pylon-drops
task: pylon-inspection
goal: approach
episodes: 26
fixed_views: 3
vary:
  cameras.lens_drops: [0.1, 0.3, 0.6]
---
name: pylon-defocus
task: pylon-inspection
goal: approach
episodes: 26
fixed_views: 3
vary:
  cameras.defocus_px: [2, 4, 8]
---
name: pylon-jpeg
task: pylon-inspection
goal: approach
episodes: 26
fixed_views: 3
vary:
  cameras.jpeg_quality: [5, 20, 60]
---
name: pylon-rolling-shutter
task: pylon-inspection
goal: approach
episodes: 26
fixed_views: 3
vary:
  cameras.rolling_shutter_s: [0.03, 0.1]
---
name: pylon-rain
task: pylon-inspection
goal: approach
episodes: 26
fixed_views: 3
vary:
  world.rain_mm_h: [2, 20, 100]
---
name: knob-dirt
task: knob-turn
episodes: 26
fixed_views: 3
vary:
  cameras.lens_dirt: [0.1, 0.3, 0.6]
---
name: knob-drops
task: knob-turn
episodes: 26
fixed_views: 3
vary:
  cameras.lens_drops: [0.1, 0.3, 0.6]
---
name: knob-defocus
task: knob-turn
episodes: 26
fixed_views: 3
vary:
  cameras.defocus_px: [2, 4, 8]
---
name: knob-jpeg
task: knob-turn
episodes: 26
fixed_views: 3
vary:
  cameras.jpeg_quality: [5, 20, 60]
---
name: knob-rolling-shutter
task: knob-turn
episodes: 26
fixed_views: 3
vary:
  cameras.rolling_shutter_s: [0.03, 0.1]
