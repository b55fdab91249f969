"""A drone controller to start from. It turns to the tower and climbs, but takes no photograph."""

import math


class Climber:
    def __init__(self, height_m=10.0):
        self.height_m = height_m

    def reset(self, briefing, seed):
        self.tower_m = briefing.tower_m

    def act(self, observation):
        east, north, up = observation["position_m"]
        bearing = math.atan2(self.tower_m[1] - north, self.tower_m[0] - east)
        turn = math.remainder(bearing - observation["heading_rad"][0], math.tau)
        is_done = up > self.height_m
        # Forward, left, up, turn, gimbal, shutter, finish, skip the next mask.
        return [0, 0, 0.6, turn, 0, 0, is_done, 0]
