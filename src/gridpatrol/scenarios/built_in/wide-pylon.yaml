# Wide ranges for the drone's approach, to `search`.
task: pylon-inspection
goal: approach
world:
  hour: {uniform: [0, 24]}
  visibility_m: {log_uniform: [40, 20000]}
  wind_mps: {uniform: [0, 14]}
  view_angle_deg: {uniform: [-60, 60]}
  start_distance_m: {uniform: [15, 40]}
  shape: {choice: [barrel, danube, horizontal, cat-head, portal, monopole]}
  land: {choice: [plain, hills, forest, suburb, industrial]}
drone:
  gnss_outage_s: {uniform: [0, 20]}
  gnss_jump_m: {uniform: [0, 4]}
  compass_coupling: {uniform: [0, 0.3]}
  command_delay_s: {uniform: [0, 0.75]}
cameras:
  misregistration_deg: {uniform: [0, 1]}
