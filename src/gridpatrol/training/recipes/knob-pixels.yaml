# Makes the arm's `learned-pixels`, which reads the mask: DAgger, and then PPO.
task: knob-turn
seed: 0
steps: 1024                   # of PPO
policy: {images: [mask], size_px: [64, 48], channels: 16, widths: [128, 128]}
imitation:
  teacher: truth              # the default controller's phases cannot be told from one frame
  rounds: 5
  episodes: 50
  updates: 1200
  batch: 48
  rate: 0.008
  push: 0.2
  push_share: 0.3
  mirror: true
ppo: {envs: 1, epochs: 2, rate: 0.00001, exploration: 0.06, discount: 0.99, checkpoints: 1}
episodes_per_world: 2
cameras: {size_px: [192, 144]}
rules: {time_limit_s: 12}
world:
  already_remote: {choice: [false, false, false, false, false, false, false, true]}
perception: oracle            # or knob, with degrade: null
degrade:
  drop_rate: {uniform: [0, 0.05]}
  miss_rate: {uniform: [0, 0.02]}
  shift_px: {uniform: [0, 1]}
  erode_px: {uniform: [-1.2, 1.2]}
