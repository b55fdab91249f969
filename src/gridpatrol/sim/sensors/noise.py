"""Sensor noise from a hash of the pixel and the frame, so that every device draws the same."""

from gridpatrol.compute.lanes import to_float
from gridpatrol.geometry.camera import Intrinsics

REFERENCE_SIDE_PX = 320  # the longer side of the picture that the sensors' noise is stated for
SEED_MASK = 0x7FFFFFFF  # sums and products are cut to 31 bits, which int32 and int64 agree on


def noise_scale(lens: Intrinsics) -> float:
    """Say how much noisier each pixel is than a reference one, on a sensor of the same size.

    Binning a larger picture down to the reference size then gives the reference noise.
    """
    return max(lens.width_px, lens.height_px) / REFERENCE_SIDE_PX


def random_bits(seed: int, y: int, x: int) -> int:
    bits = (x + (((y << 12) + seed) & SEED_MASK)) & SEED_MASK
    bits = ((bits ^ (bits >> 15)) * 0x2C1B3C6D) & SEED_MASK
    bits = ((bits ^ (bits >> 13)) * 0x297A2D39) & SEED_MASK
    return bits ^ (bits >> 15)


def gaussian(seed: int, y: int, x: int) -> float:
    """Add three uniform numbers, which is near enough to a unit Gaussian."""
    bits = random_bits(seed, y, x)
    total = (bits & 1023) + ((bits >> 10) & 1023) + ((bits >> 20) & 1023)
    return (to_float(total) - 1534.5) / 512.0


def substream(seed: int, number: int) -> int:
    """Give a seed whose noise has nothing in common with that of other numbers."""
    return seed ^ ((number * 0x3C6EF35F) & SEED_MASK)
