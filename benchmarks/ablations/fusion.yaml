# About 15 minutes on one core. Compare with: --set network.fusion=sum (early, rgb-only, thermal-only)
extends: fusion
steps: 7000
learning: {checkpoints: 4}
