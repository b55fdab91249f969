name: tower
task: pylon-inspection
episodes: 1
perception: oracle
controller: idle
cameras: {size_px: [64, 48]}
rules: {time_limit_s: 1}
world: {tower: 110kv-single-suspension, hot_clamps: 1, wind_mps: {uniform: [0, 6]}}
