"""Gymnasium wrappers that put perception, a localizer or a policy's features in the loop."""
