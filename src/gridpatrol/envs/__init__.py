"""A Gymnasium env and a judge for each task."""
