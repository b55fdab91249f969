"""Running any segmentation model as its card describes it."""
