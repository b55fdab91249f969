# About 12 minutes on one core. Compare with: --set network.attention=false (network.multi_scale)
extends: knob
steps: 8000
learning: {checkpoints: 4}
