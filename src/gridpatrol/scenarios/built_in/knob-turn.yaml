# An arm turns a cabinet's local/remote knob: the task's defaults, to start a scenario from.
task: knob-turn
episodes: 10
seed: 0
world:
  lighting: normal                # dim, emergency or glare
  # view_angle_deg: 40            # off the door's normal; without it, drawn from -45 to 45
  already_remote: false           # {choice: [true, false]} mixes them
  # door: door.yaml               # your own; without it, one is generated
# ticket:                         # without it, the job is to turn local-remote to remote
#   - {turn: breaker, to: close}
#   - {check: closed, is: lit}
cameras:
  size_px: [320, 240]             # width, height
perception: knob                  # oracle, blank, or a model card's path
controller: default               # blind or idle
# vary:
#   world.lighting: [normal, glare]
# require:
#   success_rate: {min: 0.5}
#   safety_violations: {max: 0}
