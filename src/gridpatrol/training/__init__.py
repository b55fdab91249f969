"""Training segmenters and controllers from recipes."""
