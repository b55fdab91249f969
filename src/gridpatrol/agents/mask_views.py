"""The camera's recent poses, so that a late mask is paired with the pose of its frame."""

from collections import deque

from gridpatrol.geometry.camera import Camera
from gridpatrol.interfaces.episode import SAME_TIME_S, Observation


class CameraHistory:
    def __init__(self) -> None:
        self._views: deque[tuple[float, Camera]] = deque()
        self._mask_time_s, self.is_new = -1.0, False

    def camera_of_mask(self, observation: Observation, now: Camera) -> Camera:
        """Return the camera of the latest mask, and set `is_new`. Call it once on every tick."""
        time_s = observation["time_s"].item()
        mask_time_s = time_s - observation["mask_age_s"].item()
        self.is_new = mask_time_s > self._mask_time_s + SAME_TIME_S
        self._mask_time_s = mask_time_s
        self._views.append((time_s, now))
        while len(self._views) > 1 and self._views[0][0] < mask_time_s - SAME_TIME_S:
            self._views.popleft()
        return self._views[0][1]
