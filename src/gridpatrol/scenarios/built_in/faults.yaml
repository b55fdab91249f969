# Does the inspection find overheating clamps at night, grade them, and raise no false alarm?
task: pylon-inspection
episodes: 90                              # about a third of them rise by 15 K or more
world:
  lighting: night
  hot_clamps: {choice: [1, 2]}
  # At 400 A and 3 m/s. With the load and the wind below, each severity band gets a third.
  hot_clamp_rise_k: {log_uniform: [0.7, 42]}
  current_a: {uniform: [350, 600]}
  wind_mps: {uniform: [1, 5]}
rules:
  least_fault_k: 15                       # `fault_recall` is of the clamps that rise this much or more
  severity_k: {investigate: 1, schedule: 4, urgent: 15}
require:                                  # about what so many episodes' intervals can show
  success_rate: {min: 0.7}
  safety_violations: {max: 0}
  fault_recall: {min: 0.75}
  false_alarm_rate: {max: 0.1}            # of towers
  severity_accuracy: {min: 0.5}           # a constant guess gets a third
