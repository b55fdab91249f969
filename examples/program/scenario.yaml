# yaml-language-server: $schema=../../schemas/scenario.schema.json
task: pylon-inspection
episodes: 1
controller:
  command: [python3, climber.py]   # any program, in any environment
  timeout_s: 5
controller_args: {height_m: 8}
require:
  collisions: {max: 0}
