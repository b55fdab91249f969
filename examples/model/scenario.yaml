# yaml-language-server: $schema=../../schemas/scenario.schema.json
# The model knows no steel, so the drone never finds the tower: see the report.
task: pylon-inspection
episodes: 1
perception: card.yaml
world: {insulator: composite}
