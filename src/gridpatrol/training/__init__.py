"""Training a segmenter from a recipe."""
