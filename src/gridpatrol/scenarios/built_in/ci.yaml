# A gate for merges, over every task: each cell stops as soon as it is decided.
# Nine episodes show 60% if none fails, and 18 in spite of two failures.
name: ci-pylon
task: pylon-inspection
episodes: {min: 9, max: 18}
world: {lighting: {choice: [noon, night]}}
require:
  success_rate: {min: 0.6}
  collisions: {max: 0}
  safety_violations: {max: 0}
---
name: ci-field
extends: suite:field
episodes: {min: 10, max: 22}      # 22 allow for three failures
world:
  tower:                          # the 500 kV towers take the longest, and are left to `field`
    choice:
      - 110kv-single-suspension
      - 110kv-single-tension
      - 110kv-double-suspension
      - 110kv-double-tension
      - 220kv-single-suspension
      - 220kv-single-tension
      - 220kv-double-suspension
      - 220kv-double-tension
require:
  success_rate: {min: 0.6}
  collisions: {max: 0}
  safety_violations: {max: 1}     # in wind and among obstacles, a sound drone may once come too close
---
name: ci-patrol
task: line-patrol
episodes: {min: 9, max: 22}
world: {towers: 2}
require:
  success_rate: {min: 0.6}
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
name: ci-ticket
task: knob-turn
episodes: {min: 9, max: 18}
ticket:
  - {turn: local-remote, to: local}
  - {turn: breaker, to: close}
  - {check: closed, is: lit}      # a stuck breaker leaves it dark, and the robot must stop here
  - {turn: local-remote, to: remote}
vary: {world.fault: [none, stuck-breaker]}
require:
  success_rate: {min: 0.6}
  safety_violations: {max: 0}
---
name: ci-navigation
task: room-navigation
episodes: {min: 9, max: 18}
require:
  success_rate: {min: 0.6}
  collisions: {max: 0}
  safety_violations: {max: 0}
  wrong_cabinets: {max: 0}
---
name: ci-switchover
task: switchover
episodes: {min: 9, max: 18}
require:
  success_rate: {min: 0.6}
  safety_violations: {max: 0}
