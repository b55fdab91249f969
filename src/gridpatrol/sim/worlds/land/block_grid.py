"""A grid of blocks in the axes of a land's map, which repeats as the map does."""

import math
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from gridpatrol.geometry.transforms import pose_of, yaw_matrix
from gridpatrol.sim.scene import Model
from gridpatrol.sim.worlds.land import maps
from gridpatrol.sim.worlds.land.blocks import Use, country_block, draw_road, town_block
from gridpatrol.sim.worlds.land.catalogue import Catalogue
from gridpatrol.sim.worlds.land.layout import Layout
from gridpatrol.sim.worlds.land.placing import Placer
from gridpatrol.sim.worlds.land.settings import LandName
from gridpatrol.sim.worlds.land.woods import cells_near

PAVED_WITHIN_M, BUILT_WITHIN_M = 190.0, 480.0  # from the flight to a block's centre


class BlockGrid:
    def __init__(self, name: LandName, uses: Mapping[Use, float], kit: Catalogue) -> None:
        """`uses` has the weights of a town's lots. Without any, the blocks are country."""
        rng = kit.rng
        counts = np.array([(5, 7), (5, 6), (4, 7)][rng.integers(3)] if uses else (4, 4))
        self.size_m = maps.SIDE_M / counts
        half = self.size_m / 2
        if uses:
            road = draw_road(kit, (3.2, 6))
            plans = [town_block(kit, half, road, uses) for _ in range(4)]
            self._choices = rng.integers(4, size=counts)
            self._shift_m = rng.uniform(-1, 1, 2) * (half - 19)  # no street runs under the origin
        else:
            is_busy = name != "plain"
            road = draw_road(kit, (2.2, 4))
            plans = [
                country_block(kit, half, r, is_busy) for r in (None, None, *[road] * 2 * is_busy)
            ]
            plans.append(Layout(kit.surfaces))
            self._choices = rng.choice([0, 1, -1, -1] if name == "forest" else [0, 1], counts)
            if is_busy:  # a lane runs along one row of blocks
                self._choices[:, rng.choice([0, 0, 1])] = rng.integers(2, 4, 4)
            self._shift_m = half * rng.uniform((-1, 0.42), 1) * (1, rng.choice([1, -1]))
        self._plans, self._turns = plans, rng.choice([1, -1], counts)

    def at(self, cell: np.ndarray) -> tuple[Layout, np.ndarray, int]:
        """Give a cell's plan, its centre, and -1 if it is turned half round, or else 1."""
        index = tuple(cell % self._choices.shape)
        centre_m = self._shift_m + cell * self.size_m
        return self._plans[self._choices[index]], centre_m, self._turns[index]

    def paint(self, land: maps.LandMap) -> None:
        colours = defaultdict[tuple[int, ...], dict](dict)  # a block's, on each side of the map
        for cell in cells_near(np.zeros((1, 2)), maps.SIDE_M / 2 + 20, self.size_m):
            plan, centre_m, turn = self.at(cell)
            own = colours[tuple(cell % self._choices.shape)]
            if (np.abs(centre_m) - self.size_m / 2).max() < maps.SIDE_M / 2:
                for outline, kind, albedo in plan.paint:
                    if not albedo and kind not in own:
                        own[kind] = land.colour_of(kind)
                    texels = maps.texels_at(centre_m + turn * outline)
                    land.fill(texels, kind, albedo or own[kind])

    def build(self, placer: Placer, kit: Catalogue, flown_m: np.ndarray) -> None:
        yaw_rad, things = placer.ground.yaw_rad, defaultdict[Model, list[np.ndarray]](list)
        axes = yaw_matrix(yaw_rad)[:2, :2].T
        for cell in cells_near(flown_m @ axes.T, BUILT_WITHIN_M, self.size_m):
            plan, centre_m, turn = self.at(cell)
            centre_m, own_yaw = centre_m @ axes, yaw_rad + math.pi * (turn < 0)
            if (gap_m := placer.from_flight_m(centre_m)) < PAVED_WITHIN_M:
                pose = pose_of(yaw_matrix(own_yaw), (*centre_m, 0))
                placer.pave(plan.paving, pose)
                placer.erect(plan.works, pose)
            for model, rows in plan.things_by_model.items() if gap_m < BUILT_WITHIN_M else ():
                places_m = centre_m + turn * rows[:, :2] @ axes
                things[model].append(np.hstack([places_m, rows[:, 2:] + (own_yaw, 0)]))
        for model, found in things.items():
            is_low = model.sphere[3] < 6 and model.sphere[2] < 1.5 and model not in kit.plants
            placer.stand(model, np.concatenate(found), model in kit.plants, leans=is_low)
