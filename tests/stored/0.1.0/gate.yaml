name: gate
task: knob-turn
episodes: 2
perception: blank
controller: quitter.py:Quitter
controller_args: {lux: 100, needs_lux: 50}
cameras: {size_px: [64, 48]}
rules: {time_limit_s: 1}
world: {already_remote: true}
vary: {controller_args.lux: [20, 100]}
require: {failures: {max: 0}}
