# Makes the drone's `learned` controller, on spoiled true masks in the fast mode.
task: pylon-inspection
goal: approach
seed: 0
steps: 60000                  # of PPO
policy: {widths: [128, 128]}
imitation: {episodes: 600, push: 0.3, push_share: 0.4, updates: 12000}   # 0 episodes: PPO alone
ppo: {rate: 0.00005, exploration: 0.15}
world:
  wind_mps: {uniform: [0, 7]}
  tower:
    choice:
      - 220kv-double-suspension
      - 220kv-double-suspension
      - 220kv-double-suspension
      - 220kv-single-suspension
      - 220kv-double-tension
      - 110kv-double-suspension
      - 500kv-double-suspension
perception: oracle            # a network's name or card trains on its output, far more slowly
degrade:
  drop_rate: {uniform: [0, 0.1]}
  miss_rate: {uniform: [0, 0.3]}
  false_rate: {uniform: [0, 0.01]}
  shift_px: {uniform: [0, 2]}
