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
    """Choose the scored classes. Outdoor sets leave out the background and `conductor`."""
    if not any(name.lower() in OUTDOOR.scored for name in names):
        return ClassSet(names, names)
    unscored = {names[0].lower(), *OUTDOOR.names} - set(OUTDOOR.scored)
    return ClassSet(names, tuple(name for name in names if name.lower() not in unscored))
