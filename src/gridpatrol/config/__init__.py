"""YAML with line numbers, typed settings, seeds, and loading users' code."""
