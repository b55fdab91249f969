# Wide ranges for the drone's approach, to `search`.
task: pylon-inspection
goal: approach
world:
  hour: {uniform: [0, 24]}
  visibility_m: {log_uniform: [40, 20000]}
  wind_mps: {uniform: [0, 14]}
  view_angle_deg: {uniform: [-60, 60]}
  start_distance_m: {uniform: [15, 40]}
cameras:
  misregistration_deg: {uniform: [0, 1]}
