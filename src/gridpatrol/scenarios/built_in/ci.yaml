# A gate for merges, over every task: each cell stops as soon as it is decided.
name: ci-pylon
task: pylon-inspection
episodes: {min: 8, max: 16}
vary: {world.lighting: [noon, night]}
require:
  success_rate: {min: 0.4}
  collisions: {max: 0}
  safety_violations: {max: 0}
---
name: ci-field
extends: suite:field
episodes: {min: 8, max: 16}
require:
  success_rate: {min: 0.4}
  collisions: {max: 0}
  safety_violations: {max: 0}
---
name: ci-knob
task: knob-turn
episodes: {min: 14, max: 28}
vary: {world.lighting: [normal, glare]}
require:
  success_rate: {min: 0.7}
  safety_violations: {max: 0}
---
name: ci-navigation
task: room-navigation
episodes: {min: 7, max: 14}
require:
  success_rate: {min: 0.5}
  collisions: {max: 0}
  safety_violations: {max: 0}
  wrong_cabinets: {max: 0}
---
name: ci-switchover
task: switchover
episodes: {min: 7, max: 14}
require:
  success_rate: {min: 0.5}
  safety_violations: {max: 0}
