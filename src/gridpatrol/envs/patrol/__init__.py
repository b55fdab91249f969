"""The line patrol: several towers on one battery."""
