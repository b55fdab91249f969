"""The models that one land shares among its blocks. Each is made when it is first asked for."""

from collections.abc import Callable

from gridpatrol.sim.scene import Model
from gridpatrol.sim.worlds.land import trees
from gridpatrol.sim.worlds.land.buildings import shed
from gridpatrol.sim.worlds.land.seasons import Season
from gridpatrol.sim.worlds.land.surfaces import Surfaces

Maker = Callable[[Surfaces], Model]


class Catalogue:
    def __init__(self, surfaces: Surfaces, season: Season) -> None:
        self.surfaces, self.rng, self.season = surfaces, surfaces.rng, season
        self.plants: set[Model] = set()  # which are pruned where they would be in the way
        self._conifer_share = self.rng.beta(0.7, 1.3)
        self._models: dict[tuple[Maker, int], Model] = {}

    def pick(self, make: Maker, variants: int = 2) -> Model:
        """Give one of so many models of a kind."""
        key = make, int(self.rng.integers(variants))
        if key not in self._models:
            self._models[key] = make(self.surfaces)
        return self._models[key]

    def _plant(self, make: Maker, variants: int) -> Model:
        self.plants.add(model := self.pick(make, variants))
        return model

    def tree(self) -> Model:
        return self._plant(self._new_tree, 6)

    def bush(self) -> Model:
        return self._plant(self._new_bush, 2)

    def thicket(self) -> Model:
        return self._plant(self._new_thicket, 3)

    def hut(self) -> Model:
        return self.pick(self._new_hut)

    def _new_tree(self, _: Surfaces) -> Model:
        return trees.draw_tree(self.season, self._conifer_share, self.rng)

    def _new_bush(self, _: Surfaces) -> Model:
        return trees.draw_bush(self.season, self.rng)

    def _new_thicket(self, _: Surfaces) -> Model:
        return trees.thicket(self.season, self.rng)

    def _new_hut(self, surfaces: Surfaces) -> Model:
        return shed(surfaces, (self.rng.uniform(3, 6), self.rng.uniform(2.5, 3.5), 2.3))
