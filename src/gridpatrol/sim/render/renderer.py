"""The renderer: the light that reaches a lens, for a batch of worlds on one device."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridpatrol.compute.devices import CPU, Array, Buffers, Device
from gridpatrol.geometry.camera import Camera
from gridpatrol.sim.render.culling import PLACEMENT_ROW, list_clusters, place_entity
from gridpatrol.sim.render.environment import Environment
from gridpatrol.sim.render.geometry_tables import CLUSTER_ROW, ENTITY_ROW
from gridpatrol.sim.render.kernel_camera import kernel_cameras
from gridpatrol.sim.render.rods import draw_rods
from gridpatrol.sim.render.shading import Visibility, label_pixel, shade_pixel
from gridpatrol.sim.render.shadows import CANOPY_STEP, Shadows, canopy_pixel
from gridpatrol.sim.render.visibility import EMPTY_SAMPLE, ROW_PADDING, draw_triangles
from gridpatrol.sim.render.world_tables import WorldTables, stacked, world_tables
from gridpatrol.sim.scene import CLUSTER, Role, Scene

Poses = Sequence[np.ndarray]  # of one scene's moving entities
EVERY_ROLE = sum(Role)


class Rendering(NamedTuple):
    """Arrays on the device, with one view of each world. They last until the next rendering."""

    labels: Array  # views x height x width: the class at each pixel's centre
    instances: Array  # likewise, the physical part; 0 for the background
    depths_m: Array  # likewise, along the optical axis
    colours: Array | None = None  # views x 3 x height x width, in cd/m2
    ir_radiance: Array | None = None  # views x 1 x height x width


class Renderer:
    """Holds all that is fixed for an episode: geometry, temperatures, textures and shadows."""

    def __init__(
        self, worlds: Sequence[tuple[Scene, Environment | None]], device: Device = CPU
    ) -> None:
        """Worlds without an environment can be rendered only as labels."""
        self.device, self._buffers = device, Buffers(device)
        self.scenes, self.environments = zip(*worlds, strict=True)
        own = [world_tables(*world) for world in worlds]
        tables = WorldTables(*map(stacked, zip(*own, strict=True)))
        self._set_tables(tables, WorldTables(*map(device.put, tables)))

    def _set_tables(self, tables: WorldTables, on_device: WorldTables) -> None:
        """Take the batch's tables, upload its poses, and cast its fixed shadows."""
        self._tables, self._world = tables, on_device
        self._host_poses = stacked([s.poses[:, :3].astype(np.float32).ravel() for s in self.scenes])
        self._poses = self.device.put(self._host_poses)
        self._shadows = self._fixed_shadows(tables) if self.environments[0] else None

    def shift_lamps(self, offset_m: np.ndarray) -> None:
        """Move every lamp with its shadow maps. Outdoors that moves only the sharp shadows."""
        tables = self._tables
        if tables.shadow_cameras["width"].any():
            tables.lamps["position"] += offset_m
            tables.shadow_cameras["position"] += offset_m
            self._world = self._world._replace(lamps=self.device.put(tables.lamps))
            self._shadows = self._fixed_shadows(tables)

    def _move(self, poses: Sequence[Poses]) -> None:
        for row, scene, own in zip(self._host_poses, self.scenes, poses, strict=True):
            if len(own):
                row.reshape(-1, 3, 4)[scene.moving] = np.asarray(own)[:, :3]
        self._poses = self.device.put(self._host_poses)

    def _draw(self, cameras: Array, roles: int, per_px: int, samples: Array) -> tuple[Array, ...]:
        """Draw the triangles of entities of some roles. Return the arguments for their rods."""
        device, world = self.device, self._world
        views, entities = len(self.scenes), world.entities.shape[1] // ENTITY_ROW
        placements = self._buffers("placements", (views, entities * PLACEMENT_ROW))
        placing = cameras, world.entities, self._poses, int(roles), placements
        device.run_items(place_entity, (views, entities), *placing)
        lists = self._buffers("lists", (views, 2, world.clusters.shape[1] // CLUSTER_ROW), np.int32)
        listing = world.clusters, placements, lists, self._buffers("counts", (views, 2), np.int32)
        device.run_items(list_clusters, (views, 1), cameras, world.entities, *listing)
        drawing = cameras, world.primitives, *listing, per_px
        device.run_pixels(draw_triangles, self._listed_work(0), *drawing, samples)
        return drawing

    def _listed_work(self, kind: int) -> tuple[int, int, int]:
        """Give the shape of the work on the triangles (0) or the rods (1) that were last listed."""
        views = len(self.scenes)
        counts = self.device.get(self._buffers("counts", (views, 2), np.int32))
        return views, int(counts[:, kind].max(initial=1)) * self.device.row_threads, CLUSTER

    def _fixed_shadows(self, tables: WorldTables) -> Shadows:
        """Draw all that never moves into each lamp's maps."""
        device, (views, count) = self.device, tables.shadow_cameras.shape
        side = max(int(tables.shadow_cameras["width"].max()), ROW_PADDING * CANOPY_STEP)
        pitch, soft = side + ROW_PADDING, side // CANOPY_STEP
        self._lamp_cameras = cameras = device.put(tables.shadow_cameras.T)
        self._maps = maps = device.empty((count, views, side, pitch), np.float32)
        canopies = device.empty((count, views, soft, soft), np.float32)
        device.fill(maps, 0)
        bare = device.empty(maps.shape[1:], np.float32)
        for index in range(count):
            self._draw(cameras[index], Role.TERRAIN, 1, maps[index])
            device.copy(bare, maps[index])
            self._draw(cameras[index], Role.FIXED | Role.GROUND_COVER, 1, maps[index])
            if tables.ambient["canopies"].any():
                device.run_pixels(
                    canopy_pixel, (views, soft, soft), maps[index], bare, canopies[index]
                )
        self._without_movers = None
        if any((scene.roles & Role.MOVING).any() for scene in self.scenes):
            self._without_movers = device.empty(maps.shape, np.float32)
            device.copy(self._without_movers, maps)
        flat = maps.reshape(count, views, side * pitch), canopies.reshape(count, views, soft * soft)
        return Shadows(0, cameras, flat[0], pitch, flat[1], soft)

    def _cast_moving_shadows(self) -> None:
        if self._without_movers is not None:
            self.device.copy(self._maps, self._without_movers)
            for index in range(self._maps.shape[0]):
                self._draw(self._lamp_cameras[index], Role.MOVING, 1, self._maps[index])

    def _visibility(self, cameras: Array, shape: tuple[int, int, int], per_px: int) -> Visibility:
        device, buffers, (views, height, width) = self.device, self._buffers, shape
        grid = views, per_px * (height + 1) - 1, per_px * (width + 1) - 1 + ROW_PADDING
        samples = buffers(f"samples {per_px}", grid, np.int64)
        rods, opacities = buffers("rods", shape, np.int64), buffers("opacities", shape, np.int32)
        for buffer, empty in ((samples, EMPTY_SAMPLE), (rods, EMPTY_SAMPLE), (opacities, 0)):
            device.fill(buffer, empty)
        drawing, words = self._draw(cameras, EVERY_ROLE, per_px, samples), samples.view(np.int32)
        device.run_pixels(draw_rods, self._listed_work(1), *drawing, words, rods, opacities)
        return Visibility(drawing[3], words, rods.view(np.int32), opacities)

    def render(
        self, cameras: Sequence[Camera], poses: Sequence[Poses] = (), labels_only: bool = False
    ) -> Rendering:
        """Render each world through its own pinhole camera. The cameras are all of one size.

        `poses` moves each world's moving entities, which then stay there.
        """
        device, buffers, lens = self.device, self._buffers, cameras[0].lens
        views, size = len(cameras), (lens.height_px, lens.width_px)
        shape, per_px = (views, *size), 1 if labels_only else 2
        if len(poses):
            self._move(poses)
        if self._shadows and not labels_only:
            self._cast_moving_shadows()  # first, since it uses the placements' buffer too
        records = device.put(kernel_cameras(cameras))
        seen = self._visibility(records, shape, per_px)
        labels, instances = buffers("labels", shape, np.uint8), buffers("ids", shape, np.int32)
        truth = labels, instances, buffers("depths", shape)
        if labels_only:
            device.run_pixels(label_pixel, shape, records, self._world, seen, per_px, truth)
            return Rendering(*truth)
        radiance = buffers("colours", (views, 3, *size)), buffers("ir", (views, 1, *size))
        device.run_pixels(
            shade_pixel, shape, records, self._world, seen, self._shadows, truth, *radiance
        )
        return Rendering(*truth, *radiance)
