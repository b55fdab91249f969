"""Controllers for the distribution room."""
