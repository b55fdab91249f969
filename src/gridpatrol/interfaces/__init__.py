"""All that an env and its controllers share: briefings, actions, classes and frames."""
