# yaml-language-server: $schema=../../schemas/scenario.schema.json
task: pylon-inspection
episodes: 1
cameras:
  calibration: calibration.yaml
  size_px: [320, 240]              # the calibration is scaled to it
  thermal_noise_k: 0.08
  thermal_freeze_s: 0.7
  thermal_freeze_every_s: 30
  misregistration_deg: 0.2
  drop_rate: 0.05
require:
  collisions: {max: 0}
