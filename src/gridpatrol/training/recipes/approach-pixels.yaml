# Teaches the drone the approach from the mask's pixels: DAgger, and then PPO.
task: pylon-inspection
goal: approach
seed: 0
steps: 100000                 # of PPO
policy: {images: [mask], size_px: [80, 64], channels: 16, widths: [128, 128]}
imitation: {rounds: 6, episodes: 300, updates: 4000, batch: 64, push: 0.3, push_share: 0.3}
ppo: {envs: 16, rollout_steps: 128, rate: 0.00003, exploration: 0.12}
episodes_per_world: 10
world:
  shape: {choice: [barrel, danube, horizontal, cat-head, portal, monopole]}
  tower:
    choice:
      - 110kv-single-suspension
      - 110kv-double-tension
      - 220kv-single-suspension
      - 220kv-double-suspension
      - 220kv-double-tension
      - 500kv-single-tension
      - 500kv-double-suspension
  land: {choice: [plain, hills, forest, suburb, industrial]}
  lighting: {choice: [noon, overcast, night]}
  wind_mps: {uniform: [0, 10]}
perception: oracle            # or fusion, with degrade: null; that wants --device cuda
degrade:
  drop_rate: {uniform: [0, 0.1]}
  miss_rate: {uniform: [0, 0.15]}
  false_rate: {uniform: [0, 0.01]}
  shift_px: {uniform: [0, 2]}
  erode_px: {uniform: [-1.2, 1.2]}
