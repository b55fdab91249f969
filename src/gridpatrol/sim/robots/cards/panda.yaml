# The Franka Panda with its hand: seven joints, and fingers that slide.
format: 1
urdf: package://pybullet_data/franka_panda/panda.urdf
gripper:
  joint: panda_finger_joint1
  fingers: [panda_leftfinger, panda_rightfinger]
  force_n: 70
  max_opening_m: 0.08
# All that follows can be left out. It is then worked out from the URDF.
camera: {position_m: [0, -0.055, -0.075], rpy_deg: [-15, 0, 0]}
joints:  # with the published torques
  - {name: panda_joint1, ready_rad: 0, max_torque_nm: 87}
  - {name: panda_joint2, ready_rad: -0.5, max_torque_nm: 87}
  - {name: panda_joint3, ready_rad: 0, max_torque_nm: 87}
  - {name: panda_joint4, ready_rad: -1.8, max_torque_nm: 87}
  - {name: panda_joint5, ready_rad: 0, max_torque_nm: 12}
  - {name: panda_joint6, ready_rad: 2.87, max_torque_nm: 12}
  - {name: panda_joint7, ready_rad: 0.785, max_torque_nm: 12}
# A level hand has little room between the wrist's limit and a straight elbow. These centre it.
workspace:
  parking_m: 0.75
  root_below_knob_m: 0.71
  max_camera_range_m: 0.42
  spread_shift_m: [0.12, 0.08]  # with the forearm pointing up, the wrist can bend to the side
