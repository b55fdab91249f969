"""Robot bodies, their inner control loops and their own sensors."""
