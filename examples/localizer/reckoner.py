"""A localizer to start from. It adds up odometry from the briefing's guess."""

import math


class Reckoner:
    def __init__(self, wheel_scale=1.0):
        self.wheel_scale = wheel_scale

    def reset(self, briefing, seed):
        self.x, self.y, self.yaw = briefing.start or briefing.lap.start  # the dock, if unknown

    def update(self, observation):
        ahead, left, turn = map(float, observation["odometry"])
        cos, sin = (self.wheel_scale * f(self.yaw) for f in (math.cos, math.sin))
        self.x += cos * ahead - sin * left
        self.y += sin * ahead + cos * left
        self.yaw += turn
        return self.x, self.y, self.yaw
