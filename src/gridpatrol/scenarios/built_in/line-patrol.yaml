# A drone patrols three towers on one battery, and lands: the task's defaults, with defects to find.
task: line-patrol
episodes: 10
seed: 0
world:
  towers: 3                       # 2 to 10
  tower: 220kv-double-suspension  # the first one; later ones may be tension towers
  lighting: noon
  # shape: danube                 # barrel, horizontal, cat-head, portal or monopole
  # land: hills                   # plain, forest, suburb or industrial
  defects: {missing_disc: 1, broken_disc: 1}  # on the whole line; also missing_damper and nest
robot: m30                        # x500, or a robot card's path
perception: fusion                # rgb-only, thermal-only, oracle, blank, or a model card's path
inspector: default                # oracle, blank, or a model card's path
controller: default               # or a baseline: blind, idle
# vary:
#   drone.gnss_outage_s: [0, 10]
# require:
#   success_rate: {min: 0.5}
#   collisions: {max: 0}
