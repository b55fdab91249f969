"""The classes that masks hold."""

from dataclasses import dataclass
from enum import IntEnum


class Outdoor(IntEnum):
    BACKGROUND = 0
    PYLON = 1
    INSULATOR = 2
    DAMPER = 3
    HARDWARE = 4
    CONDUCTOR = 5


class Indoor(IntEnum):
    BACKGROUND = 0
    KNOB = 1


@dataclass(frozen=True)
class ClassSet:
    """Class names in index order, and the ones that MIoU and MAcc average over."""

    names: tuple[str, ...]
    scored: tuple[str, ...]


OUTDOOR = ClassSet(
    names=tuple(label.name.lower() for label in Outdoor),
    scored=("pylon", "insulator", "damper", "hardware"),
)
INDOOR = ClassSet(names=("background", "knob"), scored=("background", "knob"))


def class_set(names: tuple[str, ...]) -> ClassSet:
    """Where any of the paper's four outdoor classes is among them, the mean is over those alone."""
    return ClassSet(names, tuple(n for n in names if n.lower() in OUTDOOR.scored) or names)
