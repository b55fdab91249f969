# yaml-language-server: $schema=../../schemas/scenario.schema.json
# The file is invented: a clear day, and then a dull and windy one. Use your site's own.
task: pylon-inspection
episodes: 1
world:
  weather:
    file: two-days.epw
    time: {uniform: ["07-15 01:00", "07-16 23:00"]}
    hour: {uniform: [8, 17]}       # in working hours only
require:
  collisions: {max: 0}
