# `fusion` in floating point: slower on a CPU, and the one to run on a GPU.
format: 1
model: fusion-float.onnx
inputs:
  rgb:
    source: rgb
    mean: [0.5]
    std: [0.25]
  thermal:
    source: thermal
    mean: [0.5]
    std: [0.25]
    optional: true
working_size_px: 640
pad_to_multiple_px: 32
output: logits
classes: [background, pylon, insulator, damper, hardware, conductor]
