"""The robot cards that the package ships: one YAML file for each robot, in this folder."""

from pathlib import Path
from typing import TypeVar

from gridpatrol.config.documents import read_document
from gridpatrol.config.validation import validate
from gridpatrol.interfaces.robots import ArmSpec, DroneSpec

Spec = TypeVar("Spec", DroneSpec, ArmSpec)


def shipped_robot(name: str, kind: type[Spec]) -> Spec:
    """Read and validate the card of this name."""
    return validate(kind, read_document(Path(__file__).with_name(f"{name}.yaml")))
