# yaml-language-server: $schema=../../schemas/card.schema.json
# gridpatrol check examples/model/card.yaml
model: red_sheds.py:build          # or an ONNX file
args: {margin: 0.06}
inputs:
  images: {source: rgb, size_px: [256, 256], resize: letterbox}
output: logits
classes: [other, red_shed]
map: {other: background, red_shed: insulator}
