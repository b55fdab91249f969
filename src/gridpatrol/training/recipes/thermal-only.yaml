# Makes a network like the shipped `thermal-only`: `fusion` without its RGB encoder, trained further.
extends: rgb-only
network: {fusion: thermal-only}
world:
  lighting: {choice: [noon, noon, noon, overcast, backlit, dusk, night, night, fog, crossover]}
data: {photo_share: 0.4}
finish:
  cameras:
    fov_deg: {choice: [10, 16, 22, 30, 40, 40]}  # a hand-held camera is often zoomed in
  data: {photo_share: 0.4, rare_class_share: 0.6}
  learning: {dice_weight: 1}
