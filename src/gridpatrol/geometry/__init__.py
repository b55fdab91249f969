"""Transforms, planar poses, cameras and their calibration."""
