# yaml-language-server: $schema=../../schemas/scenario.schema.json
task: pylon-inspection
episodes: 1
controller: climber.py:Climber
vary:
  controller_args.height_m: [6, 9]
require:
  collisions: {max: 0}
