"""A function for each command. Import the one you need; each loads its own dependencies."""
