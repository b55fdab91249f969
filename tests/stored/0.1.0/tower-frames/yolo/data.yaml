# Point val at the yolo/images of a dataset of the test split.
train: images
val: images
names:
  0: pylon
  1: insulator
  2: damper
  3: hardware
  4: conductor
