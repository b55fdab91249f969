# A drone inspects a 220 kV tower at noon: the task's defaults, to start a scenario from.
task: pylon-inspection
episodes: 10
seed: 0
world:
  tower: 220kv-double-suspension  # 110kv, 220kv or 500kv; single or double; suspension or tension
  shape: barrel                   # danube, horizontal, cat-head, portal or monopole
  land: plain                     # hills, forest, suburb or industrial
  lighting: noon                  # overcast, backlit, dusk, night, fog or crossover
  # wind_mps: {uniform: [0, 6]}   # any number may be a range; without it, 3
  crane: false
  crossing_line: false
cameras:
  size_px: [320, 256]             # width, height
perception: fusion                # rgb-only, thermal-only, oracle, blank, or a model card's path
controller: default               # or a baseline: blind, idle, creep, constant-report
# vary:
#   world.lighting: [noon, night]
# require:
#   success_rate: {min: 0.5}
#   collisions: {max: 0}
