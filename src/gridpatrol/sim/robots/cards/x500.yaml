# The PX4 x500 quadrotor, with a gimballed camera. interfaces/robots.py describes each key.
format: 1
airframe:
  mass_kg: 2.064
  inertia_kg_m2: [0.0217, 0.0217, 0.040]
  rotor_offset_m: 0.174
  propeller_diameter_m: 0.279
  thrust_coefficient: 8.549e-6
  moment_per_thrust_m: 0.016
  max_rotor_rad_s: 1000
  spin_up_s: 0.0125
  spin_down_s: 0.025
  # Drag is not among the x500's published figures. These are plausible for its size.
  linear_drag: 0.15
  quadratic_drag: 0.03
  max_tilt_deg: 35
  max_yaw_torque_nm: 0.16  # more would leave the rotors no room to hold the attitude
max_level_mps: 6
max_climb_mps: 4
max_yaw_deg_s: 90
min_gimbal_deg: -90
max_gimbal_deg: 35
max_gimbal_deg_s: 120
