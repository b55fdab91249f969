"""The pylon inspection task."""
