# A mobile arm parks at a named cabinet among look-alikes: the task's defaults.
task: room-navigation
episodes: 10
seed: 0
world:
  lighting: normal                # dim, emergency or glare
  # cabinets_in_row: 8            # without it, drawn from 6 to 12
  # room: room.yaml               # your own, from a ROS map or from walls
  # start: unknown                # no first guess at the robot's pose
  # unlisted_obstacles: 3
  # person: true
localizer: words                  # odometry or oracle
perception: knob                  # oracle, blank, or a model card's path
controller: default               # blind or idle
# vary:
#   localizer: [words, odometry]
# require:
#   success_rate: {min: 0.5}
#   wrong_cabinets: {max: 0}
