# The ladder of perceptions in the worlds of `field`, and each shape by day with true masks.
name: ladder
extends: suite:field
episodes: 20
require: null
vary: {perception: [oracle, rgb-only, thermal-only, blank]}
---
name: shapes
extends: suite:field
episodes: 20
require: null
perception: oracle
world: {lighting: noon}
vary: {world.shape: [barrel, danube, horizontal, cat-head, portal, monopole]}
