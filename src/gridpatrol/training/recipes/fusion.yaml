# Makes a network like the shipped `fusion`, from nothing. `world` and `cameras` are as in a scenario.
task: pylon-inspection
seed: 0
steps: 74000
eight_bit: true
network:
  kind: fusion
  encoder_widths: [16, 32, 48, 64, 96]
  encoder_depths: [0, 1, 1, 1, 1]
  decoder_widths: [32, 32, 48, 64]
world:
  lighting:
    choice: [noon, noon, noon, noon, noon, noon, overcast, backlit, dusk, night, night, fog, crossover]
  tower:
    choice:
      - 110kv-single-suspension
      - 110kv-single-tension
      - 110kv-double-suspension
      - 110kv-double-tension
      - 220kv-single-suspension
      - 220kv-single-tension
      - 220kv-double-suspension
      - 220kv-double-suspension
      - 220kv-double-suspension
      - 220kv-double-tension
      - 500kv-single-suspension
      - 500kv-single-tension
      - 500kv-double-suspension
      - 500kv-double-tension
  shape: {choice: [barrel, barrel, barrel, danube, horizontal, cat-head, portal, monopole]}
  land: {choice: [plain, plain, plain, hills, forest, forest, suburb, suburb, industrial]}
  defects:
    missing_disc: {choice: [0, 0, 0, 0, 0, 0, 3]}
    broken_disc: {choice: [0, 0, 0, 0, 0, 0, 3]}
    missing_damper: {choice: [0, 0, 0, 2]}
    nest: {choice: [0, 0, 0, 2]}
  wind_mps: {uniform: [0, 10]}
  air_temperature_c: {uniform: [-5, 35]}
  current_a: {uniform: [0, 900]}
  hot_clamps: {choice: [0, 0, 1, 2]}
  hot_clamp_rise_k: {uniform: [5, 70]}
  crane: {choice: [false, false, true]}
  crossing_line: {choice: [false, false, true]}
cameras:
  # Small frames through longer lenses: they are crops of pictures from 320 to 900 px wide.
  size_px: [256, 192]
  fov_deg: {choice: [12, 15, 17, 17, 20, 24, 28, 31, 31, 34]}
  thermal_noise_k: {log_uniform: [0.03, 0.1]}
  misregistration_deg: {uniform: [0, 0.15]}
data: {frames_per_world: 32, steps_per_world: 40}
learning: {steps_at_once_on_gpu: 8}
# Small crops are cheap, but leave the deepest levels unused to a whole frame's context, and the
# network then fills the gaps in a lattice. So the last 22,000 steps are on large ones.
# Two of those are too few for a batch's statistics, so the normalisation is frozen.
finish:
  share: 0.2973
  cameras:
    size_px: [320, 256]
    fov_deg: {choice: [16, 22, 22, 22, 30, 40, 40, 40, 55, 70]}
  data:
    crops_px: [128, 256]
    batch: 8
    pool_worlds: 100
    photo_share: 0.05
  learning: {rate: 0.0008, class_weighting: 0, dice_weight: 1, freeze_batch_norm: true}
