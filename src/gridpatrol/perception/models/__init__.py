"""Running any segmenter or detector as its card describes it."""
