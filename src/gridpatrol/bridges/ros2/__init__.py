"""ROS 2: the topics of any task, and a controller that is a stack of nodes."""
