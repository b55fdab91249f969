# The pylon network with an RGB camera alone, trained on renders alone.
format: 1
model: rgb-only.onnx
inputs:
  rgb:
    source: rgb
    mean: [0.5]
    std: [0.25]
working_size_px: 640
pad_to_multiple_px: 32
output: logits
classes: [background, pylon, insulator, damper, hardware, conductor]
