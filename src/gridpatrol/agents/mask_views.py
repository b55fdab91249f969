"""A mask may be late, and then belongs to the pose that its frame was taken from."""

from collections import deque

from gridpatrol.geometry.camera import Camera
from gridpatrol.interfaces.episode import SAME_TIME_S, Observation


class MaskViews:
    def __init__(self) -> None:
        self._views: deque[tuple[float, Camera]] = deque()
        self._mask_time_s, self.is_new = -1.0, False

    def of(self, observation: Observation, now: Camera) -> Camera:
        """To be called once on every tick. It also says, in `is_new`, whether the mask is."""
        time_s = observation["time_s"].item()
        mask_time_s = time_s - observation["mask_age_s"].item()
        self.is_new = mask_time_s > self._mask_time_s + SAME_TIME_S
        self._mask_time_s = mask_time_s
        self._views.append((time_s, now))
        while len(self._views) > 1 and self._views[0][0] < mask_time_s - SAME_TIME_S:
            self._views.popleft()
        return self._views[0][1]
