"""The episode loop, the workers, the run folder, statistics and verdicts."""
