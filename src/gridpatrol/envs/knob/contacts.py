"""What the robot's contacts add up to, measured so that opposed forces do not hide each other."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from gridpatrol.sim.physics import Contact, net_force_n, net_torque_nm


def total_force_n(contacts: Sequence[Contact]) -> float:
    """Add up the size of each contact's force, whatever its direction."""
    return sum(math.hypot(*contact.force_n) for contact in contacts)


def force_on_link_n(contacts: Sequence[Contact], link: int) -> float:
    return math.hypot(*net_force_n(contact for contact in contacts if contact.link == link))


def load_on_knob(
    contacts: Sequence[Contact], fingers: Collection[int], seat: np.ndarray
) -> tuple[float, float]:
    """Give the force on a knob besides the grip, and the torque about the seat's z.

    The two fingers' squeeze is the grip, and is the only pair of forces that may cancel.
    """
    gripping = [contact for contact in contacts if contact.link in fingers]
    others = [contact for contact in contacts if contact.link not in fingers]
    axis, centre_m = seat[:3, 2:].T.tolist()
    x, y, z = net_torque_nm(contacts, centre_m)
    torque_nm = x * axis[0] + y * axis[1] + z * axis[2]
    return math.hypot(*net_force_n(gripping)) + total_force_n(others), abs(torque_nm)
