# Does the inspection find overheating clamps at night, and raise no false alarm?
task: pylon-inspection
episodes: 40
world:
  lighting: night
  hot_clamps: {choice: [1, 2]}
  hot_clamp_rise_k: {uniform: [10, 45]}   # at 400 A and 3 m/s
  current_a: {uniform: [350, 600]}
  wind_mps: {uniform: [1, 5]}
rules:
  least_fault_k: 15                       # recall is of the clamps that rise this much or more
  severity_k: {investigate: 1, schedule: 4, urgent: 15}
require:                                  # about what 40 episodes' intervals can show
  fault_recall: {min: 0.75}
  false_alarm_rate: {max: 0.2}            # of towers
