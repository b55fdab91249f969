# Conditions under which the shipped controllers once failed.
name: far-start-in-haze          # it searched 16 m short of the string
task: pylon-inspection
goal: approach
seed: 1005006
episodes: 6
world: {hour: 14, visibility_m: 61.2, start_distance_m: 36.2}
require: {failures: {max: 0}}
---
name: string-before-steel        # at night the tower hides it, until the drone swings aside
task: pylon-inspection
goal: approach
seed: 7000
episodes: 12
world: {lighting: night}
require: {failures: {max: 0}}
---
name: dropped-masks              # it gave up, or climbed past strings unseen
task: pylon-inspection
seed: 7000
episodes: 3
perception: oracle
degrade: {drop_rate: 0.7}
require: {failures: {max: 1}}    # all three failed, and one still misses a string
---
name: rolled-wrist-camera        # the row of knobs no longer matched the drawing
task: knob-turn
seed: 7000
episodes: 6
cameras: {roll_deg: -9.7}
require: {failures: {max: 0}}
---
name: dropped-knob-masks         # it ran out of looks while it waited
task: knob-turn
episodes: 6
perception: oracle
degrade: {drop_rate: 0.5}
require: {failures: {max: 0}}
---
name: searching-blind            # it swung in among the wires that it could not see
task: pylon-inspection
goal: approach
episodes: 26
world: {lighting: fog, visibility_m: 15}
require: {safety_violations: {max: 0}}
