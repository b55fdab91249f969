# From scratch, on real frames. Give: --set frames=DIR --set validation_frames=DIR
steps: 700
data: {crops_px: [128], batch: 6, photo_share: 0}
learning: {checkpoints: 2}
calibration: {frames: 0}
