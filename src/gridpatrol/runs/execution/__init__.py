"""Where episodes run: each in a process that may be lost, here or on a cluster."""
