# The arm's policy that reads the mask, from the recipe knob-pixels.
format: 1
policy: knob-turn-1-pixels.onnx
pixels: knob-pixels-1
images: [mask]
size_px: [64, 48]
