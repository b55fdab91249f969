"""Adapters that make a controller of a program or of a trained policy."""
