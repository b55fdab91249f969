# DJI's Matrice 30: 3.8 kg, 23 m/s, and 36 minutes in a hover.
# The figures are DJI's, except for those marked as estimates.
format: 1
airframe:
  mass_kg: 3.77
  diagonal_m: 0.668
  max_thrust_n: 80  # an estimate
  propeller_diameter_m: 0.406
battery:
  capacity_wh: 263.2  # two TB30 packs
  avionics_w: 40  # an estimate, which gives the published hover time
max_level_mps: 23
max_climb_mps: 6
max_descent_mps: 5
max_yaw_deg_s: 100  # an estimate
min_gimbal_deg: -120
max_gimbal_deg: 45
max_gimbal_yaw_deg: 90
max_gimbal_deg_s: 100  # an estimate
