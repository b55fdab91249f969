"""The two halves of a renderer whose worlds are built in workers and drawn by a server."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gridpatrol.compute.devices import Array, Buffers, Device
from gridpatrol.geometry.camera import Camera
from gridpatrol.sim.render.environment import Environment
from gridpatrol.sim.render.renderer import Poses, Renderer, Rendering
from gridpatrol.sim.render.world_tables import WorldTables, stacked


class PackedScene(NamedTuple):
    """What a renderer reads of a scene once it has the tables."""

    poses: np.ndarray
    roles: np.ndarray
    moving: list[int]


class PackedWorld(NamedTuple):
    tables: WorldTables
    scene: PackedScene
    environment: Environment | None

    def on(self, device: Device) -> "PackedWorld":
        """Move the large tables to a device. Those of records stay, since the host reads them."""
        moved = (table if table.dtype.names else device.put(table) for table in self.tables)
        return self._replace(tables=WorldTables(*moved))


class WorkerRenderer(Renderer):
    """One world, which can be packed for a server. It casts its own shadows only if it is used."""

    lighting: object = None  # another object after each change to the lamps
    _is_stale = False

    def _fixed_shadows(self, tables: WorldTables) -> Any:
        self.lighting, self._is_stale = object(), True

    def render(
        self, cameras: Sequence[Camera], poses: Sequence[Poses] = (), labels_only: bool = False
    ) -> Rendering:
        if self._is_stale and not labels_only:
            self._shadows, self._is_stale = super()._fixed_shadows(self._tables), False
        return super().render(cameras, poses, labels_only)

    def packed(self) -> PackedWorld:
        (scene,), (environment,) = self.scenes, self.environments
        in_tables: Any = dict.fromkeys(("temperatures_k", "clouds", "land"))
        return PackedWorld(
            WorldTables(*(table[0] for table in self._tables)),
            PackedScene(scene.poses, scene.roles, scene.moving),
            environment and replace(environment, **in_tables),
        )


def _stacked_on(device: Device, rows: Sequence[Array]) -> Array:
    batch = device.empty((len(rows), max(row.size for row in rows)), rows[0].dtype)
    device.fill(batch, 0)
    for index, row in enumerate(rows):
        device.copy(batch[index][: row.size], row)
    return batch


class ServerRenderer(Renderer):
    """A batch of worlds that are on the device already, so that one more costs no upload."""

    def __init__(self, worlds: Sequence[PackedWorld], device: Device) -> None:
        self.device, self._buffers = device, Buffers(device)
        own, self.scenes, self.environments = zip(*worlds, strict=True)
        tables = WorldTables(
            *(
                stacked(rows) if rows[0].dtype.names else _stacked_on(device, rows)
                for rows in zip(*own, strict=True)
            )
        )
        on_device = WorldTables(*(device.put(t) if t.dtype.names else t for t in tables))
        self._set_tables(tables, on_device)
