# A few episodes with the shipped system, which must all succeed: is the install sound?
name: smoke-pylon
task: pylon-inspection
episodes: 4
require:
  failures: {max: 0}
---
name: smoke-knob
task: knob-turn
episodes: 4
require:
  failures: {max: 0}
