# One budget for policies that learn on true masks, on spoiled ones, and on the network's.
# As it is, spoiled. True: --set degrade=null. The network's: that and --set perception=fusion
extends: approach-policy
steps: 12288
imitation: {episodes: 200}
ppo: {checkpoints: 3}
world:
  tower: 220kv-double-suspension
  lighting: {choice: [noon, night]}
episodes_per_world: 10
