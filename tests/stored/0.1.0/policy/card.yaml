format: 1
policy: policy.onnx
compact: approach-1
