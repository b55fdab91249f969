# Point val at the yolo/images of a dataset of the test split.
train: images
val: images
names:
  0: knob
