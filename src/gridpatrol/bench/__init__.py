"""The benchmark: what a frame, a step and a worker cost."""
