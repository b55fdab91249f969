# yaml-language-server: $schema=../../schemas/scenario.schema.json
task: knob-turn
episodes: 1
robot: robot.yaml
arm:
  command_delay_s: 0.1
  tracking_error_deg: 0.02
require:
  safety_violations: {max: 0}
