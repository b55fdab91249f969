# yaml-language-server: $schema=../../schemas/scenario.schema.json
# The camera example, at dusk and with no dropped frames.
extends: ../camera/scenario.yaml
world: {lighting: dusk}
cameras: {drop_rate: 0}
