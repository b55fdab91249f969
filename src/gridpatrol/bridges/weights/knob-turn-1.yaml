# The arm's policy, from the recipe knob-policy.
format: 1
policy: knob-turn-1.onnx
compact: knob-turn-1
