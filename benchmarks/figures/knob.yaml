name: knob-by-angle
task: knob-turn
episodes: 40
vary: {world.view_angle_deg: [0, 40]}
---
name: knob-by-light
task: knob-turn
episodes: 40
vary: {world.lighting: [dim, glare, emergency]}
---
name: knob-blank
task: knob-turn
episodes: 40
perception: blank
---
name: knob-blind
task: knob-turn
episodes: 40
controller: blind
---
name: knob-creep
task: knob-turn
episodes: 40
perception: blank
controller: creep
---
name: knob-depth-only
task: knob-turn
episodes: 40
perception: blank
controller: depth-only
