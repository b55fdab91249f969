# The Franka Panda with its hand, on a four-wheel base. interfaces/robots.py describes each key.
format: 1
urdf: franka_panda/panda.urdf
root_link: panda_link0
joints:  # the published Denavit-Hartenberg table and limits
  - {link: panda_link1, dh: [0, 0, 0.333], range_rad: [-2.8973, 2.8973], ready_rad: 0, max_torque_nm: 87}
  - {link: panda_link2, dh: [0, -90, 0], range_rad: [-1.7628, 1.7628], ready_rad: -0.5, max_torque_nm: 87}
  - {link: panda_link3, dh: [0, 90, 0.316], range_rad: [-2.8973, 2.8973], ready_rad: 0, max_torque_nm: 87}
  - {link: panda_link4, dh: [0.0825, 90, 0], range_rad: [-3.0718, -0.0698], ready_rad: -1.8, max_torque_nm: 87}
  - {link: panda_link5, dh: [-0.0825, -90, 0.384], range_rad: [-2.8973, 2.8973], ready_rad: 0, max_torque_nm: 12}
  - {link: panda_link6, dh: [0, 90, 0], range_rad: [-0.0175, 3.7525], ready_rad: 2.87, max_torque_nm: 12}
  - {link: panda_link7, dh: [0.088, 90, 0], range_rad: [-2.8973, 2.8973], ready_rad: 0.785, max_torque_nm: 12}
max_joint_rad_s: 2.175
hand:
  link: panda_hand
  mount: {position_m: [0, 0, 0.107], rpy_deg: [0, 0, -45]}
  fingertips: {position_m: [0, 0, 0.1122], rpy_deg: [0, 0, 90]}
  max_mps: 0.25
  max_rad_s: 1.5
  force_noise_n: 0.3
  torque_noise_nm: 0.01
gripper:
  fingers: [panda_leftfinger, panda_rightfinger]
  force_n: 70
  finger_mps: 0.025
  max_opening_m: 0.08
# Above and behind the fingers, and tipped toward them.
camera: {position_m: [0, -0.055, -0.075], rpy_deg: [-15, 0, 0]}
workspace:
  reach_m: 1.3
  # A level hand has little room between the wrist's limit and a straight elbow. These centre it.
  parking_m: 0.75
  root_below_knob_m: 0.71
  max_camera_range_m: 0.42
base:
  size_m: [0.738, 0.5, 0.24]
  deck_m: 0.338
  mass_kg: 90
  riser_side_m: 0.2
  riser_kg: 15
  wheel_offset_m: [0.2, 0.29]
  wheel_radius_m: 0.11
  wheel_kg: 3
  wheel_inertia_kg_m2: 0.4  # with its geared motor; a bare wheel is too light for the solver to settle
  wheel_torque_nm: 60
  brake_torque_nm: 200
  tyre_friction: 1.6  # PyBullet multiplies it by the floor's 0.5
  skid_factor: 1.5
  max_mps: 1
  max_rad_s: 1
  max_acceleration: [1.2, 3.0]  # low, since the robot is tall
  camera_m: [0.3, 0, 1.65]
  wheel_scale_sigma: 0.02  # of tyres that are worn, loaded or slipping
  gyro_bias_deg_s: 0.1
  odometry_noise: [0.0032, 0.0085]
