# Makes the shipped `rgb-only` weights: `fusion` without its thermal encoder, trained further.
extends: fusion
start_from: model:fusion
seed: 1
steps: 8000
eight_bit: false
network: {fusion: rgb-only}
data: {photo_share: 0.4}
learning: {rate: 0.0025, checkpoints: 8}
finish:
  share: 0.5
  data: {photo_share: 0.3}
