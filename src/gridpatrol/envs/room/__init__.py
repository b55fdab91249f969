"""The tasks in the distribution room: parking at a named cabinet, and the whole switchover."""
