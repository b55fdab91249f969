"""The setting `world.tower` as a user's own mesh, which is read and stood up once."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Self

from pydantic import model_validator

from gridpatrol.sim.mesh_files import MeshFile, read_mesh
from gridpatrol.sim.worlds.pylon.mesh_settings import MeshSettings
from gridpatrol.sim.worlds.pylon.stood_tower import StoodTower, stand_up
from gridpatrol.storage.files import escape_surrogates


class MeshTower(MeshSettings):
    @model_validator(mode="after")
    def _is_a_tower(self) -> Self:
        self.stood()
        return self

    def files(self) -> list[Path]:
        return list(read_mesh(self.mesh).files)

    @property
    def voltage(self) -> int:
        """In kV: as given, or else what suits its height."""
        height_m = self.stood().height_m
        return self.voltage_kv or (110 if height_m < 37 else 220 if height_m < 55 else 500)

    def description(self) -> str:
        """What was made of the file, so that a wrong unit or pattern shows."""
        stood = self.stood()
        pieces = ", ".join(f"{rule.label} {len(corners):,}" for rule, corners in stood.pieces)
        if len(stood.ground_m):
            pieces += f", ground {len(stood.ground_m):,}"
        return escape_surrogates(
            f"{self.mesh.name}: {stood.height_m:.1f} m high with {stood.up} up, {self.voltage} kV; "
            f"own strings {len(stood.strings)}, attachments {len(self.attachments)}; "
            f"triangles: {pieces}."
        )

    def stood(self) -> StoodTower:
        return _stood(_Request(read_mesh(self.mesh), self.model_dump_json(exclude={"mesh"}), self))


@dataclass(frozen=True)
class _Request:
    """Equal for the same settings on the same reading of the file."""

    file: MeshFile
    settings: str
    tower: MeshTower = field(compare=False)


@lru_cache(4)
def _stood(request: _Request) -> StoodTower:
    return stand_up(request.tower, request.file)
