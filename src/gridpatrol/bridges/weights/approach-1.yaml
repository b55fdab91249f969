# The drone's policy for goal: approach, from the recipe approach-policy.
format: 1
policy: approach-1.onnx
compact: approach-1
