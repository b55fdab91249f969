name: switchover
task: switchover
episodes: 40
seed: 1000
---
name: navigation
task: room-navigation
episodes: 40
seed: 1000
vary: {localizer: [words, random-words, odometry]}
