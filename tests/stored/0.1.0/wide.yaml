task: knob-turn
perception: blank
controller: quitter.py:Quitter
controller_args: {lux: {uniform: [0, 100]}, needs_lux: 70}
cameras: {size_px: [32, 32]}
rules: {time_limit_s: 1}
world: {already_remote: true}
