# The knob paper's U-Net at full width, for a GPU: batch 1, 200 epochs and a rate of 1e-5.
# The paper names no optimiser, picture size or number of pictures, so those are ours.
extends: knob
steps: null
epochs: 200
network:
  widths: [64, 128, 256, 512, 1024]
  patch_px: 1
cameras: {size_px: [640, 480], fov_deg: 58}
data:
  pool_worlds: 100
  validation_worlds: 20
  frames_per_world: 3
  crops_px: []   # whole frames
  batch: 1
  photo_share: 0
  recolour: false
learning: {optimiser: adamw, rate: 0.00001}
calibration: {frames: 0}
