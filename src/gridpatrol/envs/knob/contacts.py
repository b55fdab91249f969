"""What the robot's contacts add up to, measured so that opposed forces do not hide each other."""

from collections.abc import Collection, Sequence

import numpy as np

from gridpatrol.sim.physics import Contact


def total_force_n(contacts: Sequence[Contact]) -> float:
    """Add up the size of each contact's force, whatever its direction."""
    return sum(float(np.linalg.norm(contact.force_n)) for contact in contacts)


def net_force_n(contacts: Sequence[Contact]) -> float:
    return float(np.linalg.norm(sum(c.force_n for c in contacts))) if contacts else 0.0


def load_on_knob(
    contacts: Sequence[Contact], fingers: Collection[int], seat: np.ndarray
) -> tuple[float, float]:
    """Give the force on a knob besides the grip, and the torque about the seat's z.

    The two fingers' squeeze is the grip, and is the only pair of forces that may cancel.
    """
    if not contacts:
        return 0.0, 0.0
    gripping = [contact for contact in contacts if contact.link in fingers]
    others = [contact for contact in contacts if contact.link not in fingers]
    arms_m = np.array([contact.at_m for contact in contacts]) - seat[:3, 3]
    forces_n = np.array([contact.force_n for contact in contacts])
    torque_nm = float(np.cross(arms_m, forces_n).sum(axis=0) @ seat[:3, 2])
    return net_force_n(gripping) + total_force_n(others), abs(torque_nm)
