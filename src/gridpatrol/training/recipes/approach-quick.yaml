# Makes `learned-pixels`: approach-pixels at the default tower alone, in four minutes of one core.
extends: approach-pixels
steps: 1024
policy: {size_px: [48, 40]}
imitation: {rounds: 4, episodes: 70, updates: 1600, batch: 32}
ppo: {envs: 2, rollout_steps: 512, checkpoints: 1, epochs: 2}
world: {shape: barrel, tower: 220kv-double-suspension, land: plain, wind_mps: {uniform: [0, 7]}}
