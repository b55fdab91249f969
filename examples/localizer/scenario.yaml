# yaml-language-server: $schema=../../schemas/scenario.schema.json
task: room-navigation
episodes: 1
world: {cabinets_in_row: 6}
localizer: reckoner.py:Reckoner
localizer_args:
  wheel_scale: {uniform: [0.98, 1.02]}
