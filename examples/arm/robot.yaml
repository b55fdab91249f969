# An arm of your own. See what follows from its URDF with: gridpatrol check robot.yaml
urdf: arm.urdf
gripper: {joint: finger_joint, fingers: [left_pad, right_pad], force_n: 60}
