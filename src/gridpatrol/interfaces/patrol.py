"""What the controller of a line patrol is told."""

from dataclasses import dataclass

from gridpatrol.interfaces.pylon import PylonBriefing


@dataclass(frozen=True, kw_only=True)
class PatrolBriefing(PylonBriefing):
    """The work order for a line. Of all its towers, it places only the first.

    `line_yaw_rad` points from there toward the second, and `strings` are those of a suspension
    tower. It does not say which towers are tension towers.
    """

    towers: int
    tension_strings: int  # on a tension tower
    reserve: float  # the share of the battery that must be left on landing
    landing_m: float  # from the launch point, at most
