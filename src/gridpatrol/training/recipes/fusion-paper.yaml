# The fusion paper's network at full size, for a GPU. It downloads ImageNet weights (100 MB).
# The paper names no optimiser, rate, batch or length, so those are ours.
extends: fusion
eight_bit: false
finish: null
steps: null
epochs: 300
imagenet_weights: hf:timm/resnet50.a1_in1k   # or a safetensors file
network:
  encoder: resnet50
  decoder_widths: [64, 128, 256, 512]
cameras: {size_px: [640, 480], fov_deg: 40}
data:
  # The paper has 200 pairs, split 7 to 3, and only flips and crops them.
  pool_worlds: 140
  validation_worlds: 60
  frames_per_world: 1
  crops_px: [448]
  batch: 4
  rare_class_share: 0
  photo_share: 0
  recolour: false
learning:
  optimiser: adamw
  steps_at_once_on_gpu: 1
  rate: 0.0002
  focal_gamma: 2
  class_weighting: 0.25
  dice_weight: 0
  checkpoints: 20
calibration: {frames: 0}
