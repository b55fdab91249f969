"""Reading robot cards: those in this folder by name, and a user's by its path."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from gridpatrol.config.catalogue import Catalogue
from gridpatrol.config.documents import Node, folder_of, read_document
from gridpatrol.config.settings import existing_file
from gridpatrol.config.validation import validate
from gridpatrol.errors import InputError
from gridpatrol.interfaces.airframe import Airframe
from gridpatrol.interfaces.robots import ArmSpec, DroneSpec

Spec = TypeVar("Spec", DroneSpec, ArmSpec)
ROBOTS = Catalogue("robot", Path(__file__).parent)
DRONES = ("x500", "m30")
_DRONE_KEYS = {*DroneSpec.model_fields, *Airframe.model_fields} - {"format"}


def shipped_robot(name: str, kind: type[Spec]) -> Spec:
    """Read and validate the card of this name."""
    return validate(kind, read_document(Path(__file__).with_name(f"{name}.yaml")))


@cache
def _shipped_drone(name: str) -> DroneSpec:
    return shipped_robot(name, DroneSpec).read_from(name)


def is_drone_card(document: Node) -> bool:
    return isinstance(document.value, dict) and not _DRONE_KEYS.isdisjoint(document.value)


def read_drone(given: Any) -> DroneSpec:
    """Read the drone that a scenario names: a built-in, or a card's path."""
    choices = f"{', '.join(DRONES)}, or the path of a drone's card"
    if isinstance(given, DroneSpec):
        return given
    if not isinstance(given, str | Path):
        raise InputError(f"it takes {choices}.")
    if type(given) is str and given in DRONES:  # as a manifest has it, which no file can shadow
        return _shipped_drone(given)
    path = ROBOTS.find(given, folder_of(given))
    if path.parent == ROBOTS.folder and path.stem in DRONES:
        return _shipped_drone(path.stem)
    document = read_document(path := existing_file(path))
    if not is_drone_card(document):
        raise InputError(f'"{given}" is no drone: it has no "airframe". Give {choices}.')
    return validate(DroneSpec, document).read_from(path)


DroneCard = Annotated[
    DroneSpec,
    PlainValidator(read_drone),
    PlainSerializer(lambda spec: spec.source),
    WithJsonSchema({"type": "string", "examples": list(DRONES)}),
]
