"""Atomic writes, output folders and their locks, pictures and arrays."""
