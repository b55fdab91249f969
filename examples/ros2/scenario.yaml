# yaml-language-server: $schema=../../schemas/scenario.schema.json
# A ROS 2 node flies the approach. Source your ROS 2 installation first.
task: pylon-inspection
goal: approach
episodes: 10
perception: oracle                         # leave it out to fly by the shipped network's mask
pictures: {rgb: never, thermal: never}     # the node reads only the mask
controller:
  ros2:
    launch: [python3, approach_node.py]    # or [ros2, launch, PACKAGE, FILE]
require:
  collisions: {max: 0}
