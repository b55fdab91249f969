"""A user's room file: a map or walls, and the cabinets that stand there."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    StringConstraints,
    WithJsonSchema,
    model_validator,
)

from gridpatrol.config.documents import Node, read_document
from gridpatrol.config.settings import Card, File, Settings, existing_file
from gridpatrol.config.validation import validate
from gridpatrol.errors import InputError
from gridpatrol.sim.worlds.cabinet.cabinet import DEPTH_M, DOOR_M
from gridpatrol.sim.worlds.cabinet.door_file import DoorCard
from gridpatrol.sim.worlds.room.ros_map import map_picture

MAX_CABINETS, MAX_COORDINATE_M = 100, 900
Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
Place = tuple[Coordinate, Coordinate]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=40)]


def _as_chains(walls: Any) -> Any:
    """Read one plain list of corners as a wall that runs all the way round."""
    try:
        return walls if isinstance(walls[0][0], list | tuple) else [[*walls, walls[0]]]
    except (TypeError, LookupError):
        return walls


class CabinetRow(Settings):
    """One cabinet, or several side by side."""

    name: Name | None = None
    """One cabinet's name."""
    names: tuple[Name, ...] = ()
    """The names of a row, from left to right for someone who looks at their doors."""
    position_m: Place
    """The place on the floor under the middle of all their doors."""
    facing_deg: float = Field(ge=-360, le=360)
    """The way that the doors face, anticlockwise from x."""
    width_m: float | None = Field(None, ge=0.8, le=1.2)
    """The width of each cabinet with a generated door, by default 0.8. A door file gives its
    own."""
    depth_m: float = Field(DEPTH_M + DOOR_M, ge=0.3, le=2.5)
    """Each cabinet's depth."""
    door: DoorCard | None = None
    """The path of a door file. By default they have the scenario's `world.door`."""

    @property
    def all_names(self) -> tuple[str, ...]:
        return (self.name,) if self.name else self.names

    @model_validator(mode="after")
    def _is_named_once(self) -> Self:
        if bool(self.name) == bool(self.names):
            raise InputError('give either "name", or "names" for a row.')
        return self


class Obstacle(Settings):
    position_m: Place
    """Its place on the floor."""
    radius_m: float = Field(ge=0.05, le=2)
    """Its radius."""


class RoomFile(Card):
    format: Literal[1] = 1
    """The version of the file's format."""
    map: File | None = None
    """The YAML file of a ROS occupancy map."""
    walls: Annotated[
        tuple[Annotated[tuple[Place, ...], Field(min_length=2)], ...], BeforeValidator(_as_chains)
    ] = ()
    """In place of a map: the corners of the room, or a list of walls, each a list of corners."""
    cabinets: tuple[CabinetRow, ...] = Field(min_length=1)
    """The cabinets, singly or in rows."""
    obstacles: tuple[Obstacle, ...] = Field((), max_length=200)
    """Things about 1 m high that are on the robot's plan."""
    dock_m: Place | None = None
    """Where the lap begins. By default it is before the first cabinet."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for row in self.cabinets for name in row.all_names)

    def files(self) -> list[Path]:
        return [*super().files(), *([map_picture(self.map)] if self.map else [])]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if bool(self.map) == bool(self.walls):
            raise InputError('a room has either "map" or "walls".')
        if len(self.names) > MAX_CABINETS:
            raise InputError(f"it has {len(self.names)} cabinets, and the limit is {MAX_CABINETS}.")
        if (commonest := Counter(self.names).most_common(1)[0])[1] > 1:
            raise InputError(f'two cabinets are named "{commonest[0]}".')
        if self.map:
            map_picture(self.map)
        return self


def is_ros_map(document: Node) -> bool:
    return bool(document.entry("image") and document.entry("resolution"))


def is_room_file(document: Node) -> bool:
    """Say whether a file is meant as a room, however wrong its keys may be."""
    return any(map(document.entry, ("cabinets", "walls"))) or is_ros_map(document)


def read_room(given: Any) -> RoomFile:
    if isinstance(given, RoomFile):
        return given
    if is_ros_map(document := read_document(path := existing_file(given))):
        raise InputError(
            f'{path}: this is a ROS map. Write a room file that names it under "map", and lists '
            'the "cabinets".'
        )
    return validate(RoomFile, document).read_from(path)


RoomCard = Annotated[
    RoomFile,
    PlainValidator(read_room),
    PlainSerializer(lambda room: room.source),
    WithJsonSchema({"type": "string"}),
]
