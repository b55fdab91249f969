format: 1
model: dark.onnx
inputs:
  image: {source: rgb}
output: logits
classes: [rest, dark]
map: {rest: background, dark: knob}
