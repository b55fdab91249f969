"""Reading robot cards: those in this folder by name, and a user's by its path."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from gridpatrol.config.catalogue import Catalogue
from gridpatrol.config.documents import Node, folder_of, read_document, resolve_path, to_node
from gridpatrol.config.settings import existing_file
from gridpatrol.config.validation import validate
from gridpatrol.errors import InputError, suggestion
from gridpatrol.interfaces.airframe import Airframe
from gridpatrol.interfaces.robots import ArmSpec, DroneSpec
from gridpatrol.sim.robots.arm_model import file_stamps
from gridpatrol.sim.robots.cards.completion import completed, with_names
from gridpatrol.sim.robots.ros_packages import find_file

ROBOTS = Catalogue("robot", Path(__file__).parent)
DRONES, ARMS = ("x500", "m30"), ("panda", "xarm6")
URDF_SUFFIXES = ".urdf", ".xacro"
MAX_ARMS = 16  # that are kept complete
_DRONE_KEYS = {*DroneSpec.model_fields, *Airframe.model_fields} - {"format"}
_ARM_KEYS = {"urdf", "gripper"}


def is_drone_card(document: Node) -> bool:
    return isinstance(document.value, dict) and not _DRONE_KEYS.isdisjoint(document.value)


def is_arm_card(document: Node) -> bool:
    return isinstance(document.value, dict) and not _ARM_KEYS.isdisjoint(document.value)


def _find(given: Any, built_in: tuple[str, ...], choices: str) -> str | Path:
    """Give a built-in card's name, or the path of a user's."""
    if not isinstance(given, str | Path):
        raise InputError(f"it takes {choices}.")
    if type(given) is str and given in built_in:  # as a manifest has it, which no file can shadow
        return given
    near = suggestion(str(given), built_in)
    hint = near if near.startswith("Did") else f"Give {choices}."
    path = ROBOTS.find(given, folder_of(given), hint=hint)
    is_built_in = path.parent == ROBOTS.folder and path.stem in built_in
    return path.stem if is_built_in else existing_file(path)


@cache
def _shipped(name: str) -> Any:
    document = read_document(ROBOTS.folder / f"{name}.yaml")
    return (
        _arm(document, is_placed=True) if name in ARMS else validate(DroneSpec, document)
    ).read_from(name)


def read_drone(given: Any) -> DroneSpec:
    """Read the drone that a scenario names: a built-in, or a card's path."""
    choices = f"{', '.join(DRONES)}, or the path of a drone's card"
    if isinstance(given, DroneSpec):
        return given
    if isinstance(found := _find(given, DRONES, choices), str):
        return _shipped(found)
    if not is_drone_card(document := read_document(found)):
        raise InputError(f'"{given}" is no drone: it has no "airframe". Give {choices}.')
    return validate(DroneSpec, document).read_from(found)


_arms: dict[object, ArmSpec] = {}


def _arm(document: Node, is_placed: bool = False) -> ArmSpec:
    """Complete an arm's card, which takes seconds unless neither it nor its files have changed."""
    if (urdf := document.entry("urdf")) and str(urdf.value).startswith("package://"):
        path = find_file(urdf.value, resolve_path(folder_of(urdf.value) / "card"), {})
        document = document.with_entry("urdf", to_node(str(path), urdf.place))
    card = validate(ArmSpec, document)
    try:
        card = with_names(card)
        if (key := (repr(document.plain()), file_stamps(card), is_placed)) not in _arms:
            if len(_arms) == MAX_ARMS:
                _arms.clear()
            _arms[key] = completed(card, is_placed)
    except InputError as error:
        raise document.error(str(error)) from error
    return _arms[key].model_copy()


def read_arm(given: Any) -> ArmSpec:
    """Read the arm that a scenario names: a built-in, or a card's path."""
    choices = f"{', '.join(ARMS)}, or the path of an arm's card"
    if isinstance(given, ArmSpec):
        return given
    if isinstance(found := _find(given, ARMS, choices), str):
        return _shipped(found)
    if found.suffix.lower() in URDF_SUFFIXES:
        raise InputError(
            f"{found}: a robot is given by a YAML card, which names its URDF and its gripper: "
            '"urdf: FILE" and "gripper: {joint: NAME, fingers: [LINK, LINK]}".'
        )
    if not is_arm_card(document := read_document(found)):
        raise InputError(f'"{given}" is no arm: it has no "urdf". Give {choices}.')
    return _arm(document).read_from(found)


_AS_SOURCE = PlainSerializer(lambda spec: spec.source)
DroneCard = Annotated[
    DroneSpec,
    PlainValidator(read_drone),
    _AS_SOURCE,
    WithJsonSchema({"type": "string", "examples": list(DRONES)}),
]
ArmCard = Annotated[
    ArmSpec,
    PlainValidator(read_arm),
    _AS_SOURCE,
    WithJsonSchema({"type": "string", "examples": list(ARMS)}),
]
