"""Builders that turn settings and a seed into a Scene."""
