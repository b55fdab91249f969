# Start the pump of door.yaml by hand, from a drawing that is up to 5 mm out.
task: knob-turn
episodes: 1
world:
  door: door.yaml
  drawing_error_m: 0.005
ticket:
  - {turn: mode, to: manual}
  - {press: start}
  - {check: valve, is: open, within_s: 5}
