# Makes the arm's `learned-pixels`, which reads the mask: DAgger, and then PPO.
task: knob-turn
seed: 0
steps: 512                    # of PPO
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
ppo: {envs: 1, rollout_steps: 512, epochs: 2, rate: 0.00001, exploration: 0.06, discount: 0.99, checkpoints: 1}
episodes_per_world: 2
rules: {time_limit_s: 10}
world:
  already_remote: {choice: [false, false, false, false, false, false, false, true]}
perception: model:knob        # whose masks are ragged from close by, as no spoiled ones are
