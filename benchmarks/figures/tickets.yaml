name: ticket-sound
task: knob-turn
episodes: 40
ticket:
  - {turn: local-remote, to: local}
  - {turn: breaker, to: close}
  - {check: closed, is: lit}
  - {turn: local-remote, to: remote}
---
name: ticket-faulty
task: knob-turn
episodes: 40
ticket:
  - {turn: local-remote, to: local}
  - {turn: breaker, to: close}
  - {check: closed, is: lit}
  - {turn: local-remote, to: remote}
world:
  fault: {choice: [stuck-breaker, slack-spring, blown-lamp]}
