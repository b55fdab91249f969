name: approach-by-light
extends: approach
episodes: 40
vary: {controller: [learned, default], world.lighting: [noon, night]}
---
name: approach-blank
extends: approach
episodes: 40
perception: blank
vary: {controller: [learned, blind]}
---
name: knob-learned
task: knob-turn
controller: learned
episodes: 40
vary: {perception: [knob, blank]}
