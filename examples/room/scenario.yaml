# yaml-language-server: $schema=../../schemas/scenario.schema.json
task: room-navigation
episodes: 1
world:
  room: room.yaml
  cabinet: Feeder 2
  start: unknown
  unlisted_obstacles: 1
  person: true
