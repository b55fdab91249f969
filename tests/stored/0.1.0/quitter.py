class Quitter:
    """Finishes at once, or declines if the light is said to be below `needs_lux`."""

    def __init__(self, lux, needs_lux):
        self.flag = 8 if lux < needs_lux else 7

    def reset(self, briefing, seed):
        pass

    def act(self, observation):
        return [float(index == self.flag) for index in range(10)]
