<?xml version="1.0"?>
<!-- An arm with the proportions of a UR5, and a linkage gripper that opens to 85 mm. -->
<robot name="my_arm">
  <link name="world"/>
  <joint name="world_joint" type="fixed">
    <parent link="world"/><child link="base"/><origin xyz="0 0 0.75" rpy="0 0 3.141593"/>
  </joint>
  <link name="base">
    <collision><origin xyz="0 0 0.015"/><geometry><cylinder radius="0.075" length="0.03"/></geometry></collision>
  </link>
  <joint name="shoulder_pan" type="revolute">
    <parent link="base"/><child link="shoulder"/><origin xyz="0 0 0.089" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.283" upper="6.283" effort="150" velocity="3.14"/>
  </joint>
  <link name="shoulder">
    <collision><origin xyz="0 0 0.01"/><geometry><cylinder radius="0.06" length="0.14"/></geometry></collision>
  </link>
  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder"/><child link="upper_arm"/><origin xyz="0 0 0" rpy="1.570796 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.283" upper="6.283" effort="150" velocity="3.14"/>
  </joint>
  <link name="upper_arm">
    <collision><origin xyz="-0.2125 0 0.125" rpy="0 1.570796 0"/><geometry><cylinder radius="0.055" length="0.53"/></geometry></collision>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="-0.425 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-3.14" upper="3.14" effort="150" velocity="3.14"/>
  </joint>
  <link name="forearm">
    <collision><origin xyz="-0.196 0 0.03" rpy="0 1.570796 0"/><geometry><cylinder radius="0.04" length="0.47"/></geometry></collision>
  </link>
  <joint name="wrist_1" type="revolute">
    <parent link="forearm"/><child link="wrist_1"/><origin xyz="-0.392 0 0.109" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.283" upper="6.283" effort="28" velocity="3.14"/>
  </joint>
  <link name="wrist_1">
    <collision><origin xyz="0 0 0" rpy="1.570796 0 0"/><geometry><cylinder radius="0.04" length="0.11"/></geometry></collision>
  </link>
  <joint name="wrist_2" type="revolute">
    <parent link="wrist_1"/><child link="wrist_2"/><origin xyz="0 -0.095 0" rpy="1.570796 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.283" upper="6.283" effort="28" velocity="3.14"/>
  </joint>
  <link name="wrist_2">
    <collision><origin xyz="0 0 0" rpy="1.570796 0 0"/><geometry><cylinder radius="0.04" length="0.11"/></geometry></collision>
  </link>
  <joint name="wrist_3" type="revolute">
    <parent link="wrist_2"/><child link="wrist_3"/><origin xyz="0 0.082 0" rpy="1.570796 3.141593 3.141593"/>
    <axis xyz="0 0 1"/><limit lower="-6.283" upper="6.283" effort="28" velocity="3.14"/>
  </joint>
  <link name="wrist_3">
    <collision><origin xyz="0 0 -0.015"/><geometry><cylinder radius="0.038" length="0.03"/></geometry></collision>
  </link>
  <joint name="flange_joint" type="fixed">
    <parent link="wrist_3"/><child link="flange"/><origin xyz="0 0 0" rpy="0 -1.570796 -1.570796"/>
  </joint>
  <link name="flange"/>
  <joint name="tool_joint" type="fixed">
    <parent link="flange"/><child link="palm"/><origin xyz="0 0 0" rpy="1.570796 0 1.570796"/>
  </joint>
  <link name="palm">
    <collision><origin xyz="0 0 0.0375"/><geometry><cylinder radius="0.0375" length="0.075"/></geometry></collision>
  </link>
  <joint name="finger_joint" type="revolute">
    <parent link="palm"/><child link="left_knuckle"/><origin xyz="0 -0.0306 0.0549" rpy="0 0 3.141593"/>
    <axis xyz="1 0 0"/><limit lower="0" upper="0.8" effort="1000" velocity="2"/>
  </joint>
  <link name="left_knuckle">
    <collision><origin xyz="0 0.026 0.02" rpy="-0.5 0 0"/><geometry><box size="0.024 0.012 0.06"/></geometry></collision>
  </link>
  <joint name="left_finger_joint" type="continuous">
    <parent link="left_knuckle"/><child link="left_finger"/><origin xyz="0 0.0376 0.043" rpy="0 0 0"/>
    <axis xyz="1 0 0"/><mimic joint="finger_joint" multiplier="-1"/>
  </joint>
  <link name="left_finger">
    <collision><origin xyz="0 -0.007 0.006"/><geometry><box size="0.022 0.026 0.022"/></geometry></collision>
  </link>
  <joint name="left_pad_joint" type="fixed">
    <parent link="left_finger"/><child link="left_pad"/><origin xyz="0 -0.0225 0.0324" rpy="0 0 0"/>
  </joint>
  <link name="left_pad">
    <collision><origin xyz="0 0 0"/><geometry><box size="0.022 0.0064 0.0375"/></geometry></collision>
  </link>
  <joint name="right_knuckle_joint" type="revolute">
    <parent link="palm"/><child link="right_knuckle"/><origin xyz="0 0.0306 0.0549" rpy="0 0 0"/>
    <axis xyz="1 0 0"/><limit lower="0" upper="0.8" effort="1000" velocity="2"/>
    <mimic joint="finger_joint" multiplier="1"/>
  </joint>
  <link name="right_knuckle">
    <collision><origin xyz="0 0.026 0.02" rpy="-0.5 0 0"/><geometry><box size="0.024 0.012 0.06"/></geometry></collision>
  </link>
  <joint name="right_finger_joint" type="continuous">
    <parent link="right_knuckle"/><child link="right_finger"/><origin xyz="0 0.0376 0.043" rpy="0 0 0"/>
    <axis xyz="1 0 0"/><mimic joint="finger_joint" multiplier="-1"/>
  </joint>
  <link name="right_finger">
    <collision><origin xyz="0 -0.007 0.006"/><geometry><box size="0.022 0.026 0.022"/></geometry></collision>
  </link>
  <joint name="right_pad_joint" type="fixed">
    <parent link="right_finger"/><child link="right_pad"/><origin xyz="0 -0.0225 0.0324" rpy="0 0 0"/>
  </joint>
  <link name="right_pad">
    <collision><origin xyz="0 0 0"/><geometry><box size="0.022 0.0064 0.0375"/></geometry></collision>
  </link>
</robot>
