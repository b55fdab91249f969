name: pylon-by-light
task: pylon-inspection
episodes: 40
vary: {world.lighting: [noon, night]}
---
name: pylon-oracle-and-blank
task: pylon-inspection
episodes: 40
vary: {perception: [oracle, blank]}
---
name: pylon-blind
task: pylon-inspection
episodes: 40
controller: blind
perception: blank
---
name: pylon-any-tower-among-obstacles
task: pylon-inspection
episodes: 40
world:
  crane: true
  crossing_line: true
  wind_mps: {uniform: [0, 8]}
  tower:
    choice:
      - 110kv-single-tension
      - 110kv-double-suspension
      - 220kv-single-suspension
      - 220kv-double-tension
      - 500kv-single-tension
      - 500kv-double-suspension
