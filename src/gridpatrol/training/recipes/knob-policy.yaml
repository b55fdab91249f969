# Makes the arm's `learned` controller, on spoiled true masks in the fast mode.
task: knob-turn
seed: 0
steps: 20000                  # of PPO
policy: {widths: [192, 192, 192]}
imitation: {episodes: 240, push: 0.2, push_share: 0.2, updates: 20000}   # 0 episodes: PPO alone
ppo: {rate: 0.00001, exploration: 0.06, discount: 0.99}
world:
  already_remote: {choice: [false, false, false, false, false, false, false, true]}
perception: oracle            # a network's name or card trains on its output, far more slowly
degrade:
  drop_rate: {uniform: [0, 0.05]}
  miss_rate: {uniform: [0, 0.02]}
  shift_px: {uniform: [0, 1]}
  erode_px: {uniform: [-1.2, 1.2]}
