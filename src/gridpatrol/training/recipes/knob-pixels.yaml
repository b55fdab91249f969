# Teaches the arm the knob turn from the mask's pixels: DAgger, and then PPO.
task: knob-turn
seed: 0
steps: 100000                 # of PPO
policy: {images: [mask, depth], size_px: [96, 72], channels: 32, widths: [256, 256]}
imitation:
  teacher: truth              # the default controller's phases cannot be told from one frame
  rounds: 8
  episodes: 200
  updates: 6000
  batch: 64
  push: 0.2
  push_share: 0.2
ppo: {envs: 16, rollout_steps: 256, rate: 0.00001, exploration: 0.06, discount: 0.99}
episodes_per_world: 5
world:
  lighting: {choice: [normal, dim]}
perception: oracle            # or knob, with degrade: null; that wants --device cuda
degrade:
  drop_rate: {uniform: [0, 0.05]}
  miss_rate: {uniform: [0, 0.02]}
  shift_px: {uniform: [0, 1]}
  erode_px: {uniform: [-1.2, 1.2]}
