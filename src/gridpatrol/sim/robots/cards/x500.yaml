# PX4's x500 quadrotor: 2.1 kg, 6 m/s, and 17 minutes in a hover.
# The body and rotors are those of PX4's Gazebo model.
format: 1
airframe:
  mass_kg: 2.064
  diagonal_m: 0.49215
  max_thrust_n: 34.196
  propeller_diameter_m: 0.279
  inertia_kg_m2: [0.0217, 0.0217, 0.040]
  moment_per_thrust_m: 0.016
  max_rotor_rad_s: 1000
  spin_up_s: 0.0125
  spin_down_s: 0.025
  # Drag is not among the x500's published figures. These are plausible for its size.
  linear_drag: 0.15
  quadratic_drag: 0.03
  max_tilt_deg: 35
  max_yaw_torque_nm: 0.16
battery:
  capacity_wh: 74  # four cells of 5,000 mAh
max_level_mps: 6
max_climb_mps: 4
max_yaw_deg_s: 90
min_gimbal_deg: -90
max_gimbal_deg: 35
max_gimbal_yaw_deg: 90
max_gimbal_deg_s: 120
