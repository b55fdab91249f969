# Makes the drone's `learned-pixels`, which reads the mask: DAgger, and then PPO.
task: pylon-inspection
goal: approach
seed: 0
steps: 512                    # of PPO
policy: {images: [mask], size_px: [48, 40], channels: 16, widths: [128, 128]}
imitation:
  teacher: truth
  rounds: 3
  episodes: 50
  updates: 1200
  batch: 32
  rate: 0.01
  push: 0.4
  push_share: 0.3
  mirror: true
ppo: {envs: 1, rollout_steps: 512, epochs: 2, rate: 0.00003, exploration: 0.12, checkpoints: 1}
episodes_per_world: 2
rules: {time_limit_s: 12}
world:
  shape: {choice: [barrel, danube, horizontal, cat-head, portal, monopole]}
  tower:
    choice:
      - 110kv-single-suspension
      - 110kv-single-tension
      - 110kv-double-suspension
      - 110kv-double-tension
      - 220kv-single-suspension
      - 220kv-single-tension
      - 220kv-double-suspension
      - 220kv-double-tension
      - 500kv-single-suspension
      - 500kv-single-tension
      - 500kv-double-suspension
      - 500kv-double-tension
  land: {choice: [plain, hills, forest, suburb, industrial]}
  lighting: {choice: [noon, overcast, night]}
  wind_mps: {uniform: [0, 10]}
perception: model:fusion      # or oracle, which is quicker, with a degrade
