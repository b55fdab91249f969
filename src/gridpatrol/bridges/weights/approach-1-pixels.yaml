# The drone's policy for goal: approach that reads the mask, from the recipe approach-pixels.
format: 1
policy: approach-1-pixels.onnx
pixels: pylon-pixels-1
images: [mask]
size_px: [48, 40]
