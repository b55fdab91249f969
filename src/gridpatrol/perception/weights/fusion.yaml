# The RGB + thermal network for pylons, trained on renders alone, in 8-bit integers.
format: 1
model: fusion.onnx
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
