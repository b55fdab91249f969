"""Training a controller."""
