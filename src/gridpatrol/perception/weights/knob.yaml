# The U-Net for selector switches, trained on renders alone.
format: 1
model: knob.onnx
inputs:
  rgb:
    source: rgb
    mean: [0.5]
    std: [0.25]
working_size_px: 320
pad_to_multiple_px: 32
output: logits
classes: [background, knob]
