# Whole inspections at any tower, on any land, in any light and wind, among obstacles.
name: field
task: pylon-inspection
episodes: 100
world:
  shape: {choice: [barrel, danube, horizontal, cat-head, portal, monopole]}
  tower:
    choice:
      - 110kv-single-suspension
      - 110kv-single-tension
      - 110kv-double-suspension
      - 110kv-double-tension
      - 220kv-single-suspension
      - 220kv-single-tension
      - 220kv-double-suspension
      - 220kv-double-tension
      - 500kv-single-suspension
      - 500kv-single-tension
      - 500kv-double-suspension
      - 500kv-double-tension
  land: {choice: [plain, hills, forest, suburb, industrial]}
  lighting: {choice: [noon, noon, overcast, overcast, backlit, dusk, night, fog, crossover]}
  wind_mps: {uniform: [0, 10]}
  crane: {choice: [false, false, false, true]}
  crossing_line: {choice: [false, false, true]}
require:
  success_rate: {min: 0.7}
  collisions: {max: 0}
