# Makes the shipped `knob` weights. `world` and `cameras` are as in a scenario.
task: knob-turn
seed: 0
steps: 16000
network:
  kind: unet
  widths: [16, 32, 48, 64, 96]
  attention: true
  multi_scale: true
data:
  frames_per_world: 10
  steps_per_world: 28
  pool_worlds: 120
  validation_worlds: 40
  crops_px: [96, 64, 96, 192]
  batch: 14
  rare_class_share: 0.45
  photo_share: 0.35
learning:
  # With these three, the focal loss is the paper's plain cross-entropy.
  focal_gamma: 0
  class_weighting: 0
  dice_weight: 0
  checkpoints: 20
calibration:
  frames: 200
  size_px: [320, 240]
world:
  lighting: {choice: [normal, normal, normal, dim, glare, glare, emergency]}
cameras:
  size_px: [256, 192]
  fov_deg: {choice: [22, 34, 48, 48, 48]}
