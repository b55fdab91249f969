"""The meter task's controller. It knows only its briefing and its observations."""

from dataclasses import dataclass

import numpy as np

from gridpatrol.toolkit import DroneCommand, DroneSpec, direction, wrap_angle, yaw_matrix

LOOKOUT_M = 10.0  # from here the dial is in view, despite the errors of the briefing


@dataclass(frozen=True)
class MeterBriefing:
    meter_m: tuple[float, float, float]  # east, north and up from the launch point, each to 1 m
    yaw_rad: float  # which way the dial faces, to 9 degrees
    min_height_share: float
    robot: DroneSpec


class MeterReader:
    """Flies to where it should see the dial, and then steers by the mask."""

    def reset(self, briefing, seed):
        self.job = briefing

    def act(self, observation):
        return self.steer(observation).to_action(self.job.robot)

    def steer(self, observation):
        heading_rad, mask = observation["heading_rad"].item(), observation["mask"]
        turn_rad = wrap_angle(self.job.yaw_rad + np.pi - heading_rad)
        rows, columns = np.nonzero(mask)
        if abs(turn_rad) > 0.2 or not len(rows):
            lookout_m = self.job.meter_m + LOOKOUT_M * direction(self.job.yaw_rad)
            velocity = 0.7 * (lookout_m - observation["position_m"]) @ yaw_matrix(heading_rad)
            return DroneCommand(tuple(velocity), turn_rad)
        left, up = 0.5 - columns.mean() / mask.shape[1], 0.5 - rows.mean() / mask.shape[0]
        shortfall = 1.15 - mask.any(axis=1).mean() / self.job.min_height_share
        is_framed = shortfall < 0.08 and max(abs(left), abs(up)) < 0.2
        velocity = 2.5 * shortfall, 4 * left, 4 * up
        return DroneCommand(velocity, turn_rad, shutter=is_framed, finish=is_framed)
