"""When a frame is worth segmenting. Masks take most of the time in which a patrol is simulated.

An inspection without a zoom camera cannot spare them: it finds fewer strings, and flies for longer.
"""

import math

from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.agents.pylon.voxel_map import VoxelMap
from gridpatrol.geometry.transforms import unit
from gridpatrol.interfaces.drone import TICK_S

# Between two masks it moves this far: in a survey, into unseen space, and through seen space.
SURVEY_STRIDE_M, UNSEEN_STRIDE_M, SEEN_STRIDE_M = 0.6, 1.5, 3.0
STRIDE_RAD, MAX_MASK_AGE_S = 0.35, 0.75  # or it turns this far, or it waits this long
AHEAD_M = 6.0  # where it asks whether the way has been seen


def is_mask_due(pilot: Pilot, space: VoxelMap, is_surveying: bool) -> bool:
    """Whether the next frame will differ enough from the last one that was segmented."""
    is_seen = space.is_seen(pilot.position_m + AHEAD_M * unit(pilot.velocity_mps))
    stride_m = SURVEY_STRIDE_M if is_surveying else SEEN_STRIDE_M if is_seen else UNSEEN_STRIDE_M
    moved_m = math.dist(pilot.position_m + TICK_S * pilot.velocity_mps, pilot.view.position_m)
    turned_rad = math.dist(pilot.camera.axes[2], pilot.view.axes[2])
    return moved_m / stride_m + turned_rad / STRIDE_RAD > 1 or pilot.mask_age_s >= MAX_MASK_AGE_S
