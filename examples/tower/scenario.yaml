# yaml-language-server: $schema=../../schemas/scenario.schema.json
# Bare steel in millimetres, with our strings, conductors and dampers hung from it.
task: pylon-inspection
episodes: 1
world:
  tower:
    mesh: tower.obj
    units: mm
    up: z
    parts:
      "footing*": {class: background, material: concrete}
      "*": pylon
    voltage_kv: 220
    attachments: [[5500, 0, 24000], [-5000, 0, 29500], [4500, 0, 35000]]
    earth_wires: [[0, 0, 39000]]
require:
  failures: {max: 0}
