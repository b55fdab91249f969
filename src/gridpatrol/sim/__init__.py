"""The simulator: worlds, robots, physics and the renderer."""
