"""Keeping the sun's sharp shadows on the work, on a site that is larger than they cover."""

import math

import numpy as np

from gridpatrol.envs.drone.site import Site
from gridpatrol.sim.render.renderer import Renderer


class ShadowFocus:
    """Moves the shadow maps to the subjects that the drone is nearest. That takes a moment."""

    def __init__(self, site: Site, renderer: Renderer) -> None:
        self._subjects_m, self._renderer = site.subjects_m, renderer
        self._centre_m, self._radius_m = site.shadow_focus

    def follow(self, position_m: np.ndarray, subject_m: np.ndarray) -> None:
        """Leave them unless the nearest subject is much nearer than they are."""
        gain_m = math.dist(position_m, self._centre_m) - math.dist(position_m, subject_m)
        if gain_m > 2 * self._radius_m:
            is_beside = np.linalg.norm(self._subjects_m - subject_m, axis=1) < 1.5 * self._radius_m
            centre_m = self._subjects_m[is_beside].mean(axis=0)
            self._renderer.shift_lamps(centre_m - self._centre_m)
            self._centre_m = centre_m
