# When found, it failed in 12 of these 12 worlds.
name: wide-51f6df
task: knob-turn
seed: 1000006
episodes: 12
perception: blank
controller: ./../../quitter.py:Quitter
controller_args: {lux: 55.0, needs_lux: 70}
world: {already_remote: true}
cameras:
  size_px: [32, 32]
rules: {time_limit_s: 1.0}
require:
  failures: {max: 0}
