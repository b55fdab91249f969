# A drone photographs a meter: a task of one's own.
task: meter.py:METER
episodes: 3
world: {dial_m: {uniform: [0.7, 1.0]}}
cameras: {size_px: [160, 128]}
require:
  failures: {max: 0}
