# Task success over all lightings together. Give: --vary perception=A,B,C
task: knob-turn
episodes: 30
world: {lighting: {choice: [normal, dim, glare, emergency]}}
