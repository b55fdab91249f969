name: unknown start
task: room-navigation
episodes: 40
world: {start: unknown}
vary: {localizer: [words, random-words]}
---
name: obstacles and a person
task: room-navigation
episodes: 40
world: {unlisted_obstacles: 3, person: true}
---
name: near start
task: room-navigation
episodes: 40
vary: {localizer: [words, random-words, odometry]}
---
name: switchover
task: switchover
episodes: 40
