# How good perception has to be: true masks, spoiled one way at a time, beside the shipped model.
name: pylon-model
task: pylon-inspection
episodes: 12
vary:
  perception: [oracle, fusion]
---
name: pylon-miss
task: pylon-inspection
episodes: 12
perception: oracle
vary:
  degrade.miss_rate: [0.15, 0.3, 0.6]
---
name: pylon-false
task: pylon-inspection
episodes: 12
perception: oracle
vary:
  degrade.false_rate: [0.005, 0.03, 0.12]
---
name: pylon-shift
task: pylon-inspection
episodes: 12
perception: oracle
vary:
  degrade.shift_px: [3, 10, 25]
---
name: pylon-erode
task: pylon-inspection
episodes: 12
perception: oracle
vary:
  degrade.erode_px: [-4, -2, 1]
---
name: pylon-drop
task: pylon-inspection
episodes: 12
perception: oracle
vary:
  degrade.drop_rate: [0.3, 0.7]
---
name: pylon-latency
task: pylon-inspection
episodes: 12
perception: oracle
vary:
  degrade.latency_s: [0.75, 2, 4]
---
name: knob-model
task: knob-turn
episodes: 12
vary:
  perception: [oracle, knob]
---
name: knob-miss
task: knob-turn
episodes: 12
perception: oracle
vary:
  degrade.miss_rate: [0.1, 0.3, 0.6]
---
name: knob-false
task: knob-turn
episodes: 12
perception: oracle
vary:
  degrade.false_rate: [0.02, 0.1]
---
name: knob-shift
task: knob-turn
episodes: 12
perception: oracle
vary:
  degrade.shift_px: [3, 8, 16]
---
name: knob-erode
task: knob-turn
episodes: 12
perception: oracle
vary:
  degrade.erode_px: [-6, 2, 5]
---
name: knob-drop
task: knob-turn
episodes: 12
perception: oracle
vary:
  degrade.drop_rate: [0.5, 0.85]
---
name: knob-latency
task: knob-turn
episodes: 12
perception: oracle
vary:
  degrade.latency_s: [0.4, 1.5]
