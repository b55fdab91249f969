# Adapts the shipped weights to your frame folder and its classes. Give: --set frames=DIR
# frames: my-frames
# validation_frames: my-other-frames   # by default the last fifth, by name
start_from: model:fusion    # for photos with no thermal: rgb-only, with network.fusion: rgb-only
steps: 2000
network: {kind: fusion, fusion: paper}
data: {crops_px: [128, 256], batch: 8, photo_share: 0}
learning: {rate: 0.001, checkpoints: 10}
