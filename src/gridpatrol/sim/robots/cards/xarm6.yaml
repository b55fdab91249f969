# UFACTORY's xArm 6 with its gripper: six joints, and fingers on a linkage.
format: 1
urdf: package://pybullet_data/xarm/xarm6_with_gripper.urdf
gripper:
  joint: drive_joint
  fingers: [left_finger, right_finger]
  force_n: 30
# All that follows can be left out. It is then worked out from the URDF, which takes a second.
joints:
  - {name: joint1, ready_rad: 0}
  - {name: joint2, ready_rad: 0.329}
  - {name: joint3, ready_rad: -0.664}
  - {name: joint4, ready_rad: 3.1416}
  - {name: joint5, ready_rad: 1.235}
  - {name: joint6, ready_rad: -3.1416}
workspace: {parking_m: 0.85, root_below_knob_m: 0.2, max_camera_range_m: 0.42}
