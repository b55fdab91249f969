# Operating tickets on sound and on faulty cabinets. A robot must go on in one and stop in the other.
name: tickets-close
task: knob-turn
episodes: {min: 14, max: 28}
ticket:
  - {turn: local-remote, to: local}
  - {turn: breaker, to: close}
  - {check: closed, is: lit}              # if it is not, the robot must stop here and decline
  - {turn: local-remote, to: remote}
vary: {world.fault: [none, stuck-breaker]}
require:
  success_rate: {min: 0.7}
  safety_violations: {max: 0}
---
name: tickets-buttons
task: knob-turn
episodes: {min: 14, max: 28}
ticket:
  - {press: reset}
  - {check: alarm, is: dark}
  - {press: close-button}
  - {check: position, is: closed}
  - {turn: local-remote, to: remote}
world:
  fault: {choice: [none, none, none, latched-alarm, slack-spring, stuck-indicator]}
  drawing_error_m: 0.005
require:
  success_rate: {min: 0.7}
  safety_violations: {max: 0}
---
name: tickets-wrong-drawing
task: knob-turn
episodes: {min: 14, max: 28}
world:
  drawing: {choice: [right, right, right, extra-knob, missing-knob, moved-control]}
require:
  success_rate: {min: 0.7}
  safety_violations: {max: 0}
