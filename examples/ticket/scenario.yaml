# Close a breaker. In the second cell it sticks, and the robot must stop at the check.
task: knob-turn
episodes: 1
ticket:
  - {turn: local-remote, to: local}
  - {turn: breaker, to: close}
  - {check: closed, is: lit}
  - {turn: local-remote, to: remote}
vary:
  world.fault: [none, stuck-breaker]
