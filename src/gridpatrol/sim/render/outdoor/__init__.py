"""Sun, sky and land, in the visible and thermal bands."""
