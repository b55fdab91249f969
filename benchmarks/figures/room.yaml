name: switchover
task: switchover
episodes: 40
---
name: navigation
task: room-navigation
episodes: 40
vary: {localizer: [words, odometry]}
