# A few episodes with the shipped system, which must all succeed: is the install sound?
name: smoke-pylon
task: pylon-inspection
episodes: 2
require:
  failures: {max: 0}
---
name: smoke-knob
task: knob-turn
episodes: 2
require:
  failures: {max: 0}
---
name: smoke-switchover
task: switchover
episodes: 2
require:
  failures: {max: 0}
