"""Where the robot is in the distribution room: its keyframe map, and localizers."""
