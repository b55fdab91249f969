name: knob-xarm6
task: knob-turn
episodes: 40
robot: xarm6
require:
  success_rate: {min: 0.9}
  safety_violations: {max: 0}
