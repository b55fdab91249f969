# Makes a network like the shipped `rgb-only`: `fusion` without its thermal encoder, trained further.
extends: fusion
start_from: model:fusion
seed: 1
steps: 12000
eight_bit: false
network: {fusion: rgb-only}
world:
  # Real photographs are taken by day, and over busier land than fields.
  lighting: {choice: [noon, noon, noon, noon, noon, noon, overcast, overcast, backlit, dusk, night, fog]}
  land: {choice: [plain, plain, hills, forest, forest, suburb, suburb, suburb, industrial]}
data: {photo_share: 0.6}
learning: {rate: 0.002, checkpoints: 8}
finish:
  share: 0.5
  data: {photo_share: 0.6, rare_class_share: 0.4}
  learning: {dice_weight: 0.5}
