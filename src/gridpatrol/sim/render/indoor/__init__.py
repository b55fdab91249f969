"""Lamps, printed faces and moving parts."""
