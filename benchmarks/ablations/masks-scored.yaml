# Scores the policies of masks.yaml with the network. Give: --vary controller=A,B,C
extends: approach
episodes: 40
vary: {world.lighting: [noon, night]}
