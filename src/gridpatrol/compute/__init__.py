"""Compiled kernels, random processes, worker processes and ONNX sessions."""
