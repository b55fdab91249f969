# Wide ranges for the knob turn, to `search`.
task: knob-turn
world:
  illuminance_lux: {log_uniform: [1, 1000]}
  glare_lux: {log_uniform: [10, 5000]}
  view_angle_deg: {uniform: [-50, 50]}
  torque_nm: {uniform: [0.1, 1.2]}
cameras:
  roll_deg: {uniform: [-30, 30]}
  depth_noise: {uniform: [0, 8]}
