"""The settings of a line: its towers, insulators, load and faults."""

from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from gridpatrol.config.settings import GROUP, NAME, NAME_OR_GROUP, Settings, refuse_bare_file
from gridpatrol.errors import InputError
from gridpatrol.sim.mesh_files import SUFFIXES
from gridpatrol.sim.worlds.pylon.design import VOLTAGES, InsulatorType, Shape, TowerType
from gridpatrol.sim.worlds.pylon.mesh_tower import MeshTower

ONE_CIRCUIT_SHAPES = "horizontal", "cat-head", "portal"
DAMAGES_PER_STRING = 2


class DefectCounts(Settings):
    """How many defects of each kind the inspected towers have between them."""

    missing_disc: int = Field(0, ge=0)
    """How many discs are missing, on all the inspected towers together."""
    broken_disc: int = Field(0, ge=0)
    """How many discs lack a sector."""
    missing_damper: int = Field(0, ge=0)
    """How many dampers are missing."""
    nest: int = Field(0, ge=0)
    """How many birds' nests there are."""

    @property
    def discs(self) -> int:
        return self.missing_disc + self.broken_disc


class LineSettings(Settings):
    tower: Annotated[Annotated[TowerType, NAME] | Annotated[MeshTower, GROUP], NAME_OR_GROUP] = (
        "220kv-double-suspension"
    )
    """The tower's voltage, circuits and duty; or your own mesh, with the keys below."""
    shape: Shape = "barrel"
    """The shape of the tower's steel."""
    insulator: InsulatorType | None = None
    """What the strings are made of. By default it is drawn."""
    current_a: float = Field(400.0, ge=0, le=1200)
    """The current in each wire of a phase."""
    hot_clamps: int = Field(0, ge=0, le=3)
    """How many phases have clamps that overheat."""
    hot_clamp_rise_k: float = Field(30.0, ge=0, le=150)
    """Their rise over a sound clamp, at 400 A and 3 m/s. It follows the load and the wind."""
    defects: DefectCounts = DefectCounts()

    @field_validator("tower", mode="before")
    @classmethod
    def _is_no_bare_path(cls, tower: object) -> object:
        return refuse_bare_file(tower, SUFFIXES, "for a mesh, write {mesh: FILE}.")

    @model_validator(mode="after")
    def _has_room_for_its_defects(self) -> Self:
        tower, towers, counts = self.tower, self.inspected_towers, self.defects
        if isinstance(tower, MeshTower):
            if self.shape != "barrel":
                raise InputError(
                    'a mesh has its own shape, so "shape" would do nothing. Remove it.'
                )
            phases = len(tower.attachments)
            perches = phases or len(tower.stood().strings)
        else:
            phases = perches = 3 * self.circuits
        strings = phases * (towers + self.is_tension)
        for keys, count, limit in (
            ('missing_disc" and "defects.broken_disc', counts.discs, DAMAGES_PER_STRING * strings),
            (
                "missing_damper",
                counts.missing_damper,
                2 * phases * towers * VOLTAGES[self.voltage_kv].bundle,
            ),
            ("nest", counts.nest, perches * towers),
        ):
            if count > limit:
                way_out = (
                    "Ask for fewer."
                    if limit
                    else 'List "world.tower.attachments" for our strings and wires to hang from.'
                )
                raise InputError(
                    f'"defects.{keys}": {count} asked for, and there is room for {limit}. {way_out}'
                )
        return self

    @property
    def inspected_towers(self) -> int:
        """How many towers are built in detail. A task that has several overrides it."""
        return 1

    @property
    def voltage_kv(self) -> int:
        tower = self.tower
        return tower.voltage if isinstance(tower, MeshTower) else int(tower.partition("kv")[0])

    @property
    def circuits(self) -> int:
        return 1 if "-single-" in str(self.tower) or self.shape in ONE_CIRCUIT_SHAPES else 2

    @property
    def is_tension(self) -> bool:
        """Whether the first inspected tower is a tension tower."""
        tower = self.tower
        return (tower.duty if isinstance(tower, MeshTower) else tower).endswith("tension")
