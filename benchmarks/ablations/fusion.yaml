# About 15 minutes on one core. Compare with: --set network.fusion=sum (early, rgb-only, thermal-only)
extends: fusion
eight_bit: false
steps: 7000
learning: {checkpoints: 4}
