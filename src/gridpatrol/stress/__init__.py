"""Where a system breaks, and which part is to blame."""
