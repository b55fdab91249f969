# Task success over all lightings together. Give: --vary perception=A,B,C
name: approach-in-any-light
task: pylon-inspection
goal: approach
episodes: 70
world: {lighting: {choice: [noon, overcast, backlit, dusk, night, fog, crossover]}}
