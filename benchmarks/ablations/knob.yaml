# About 15 minutes on one core. Compare with: --set network.attention=false (network.multi_scale)
extends: knob
steps: 10000
learning: {checkpoints: 4}
