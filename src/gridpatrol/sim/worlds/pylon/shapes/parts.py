"""What the shapes are put together from: bodies, cross-arms, beams and peaks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from gridpatrol.sim.worlds.pylon.design import (
    TENSION_TIP_M,
    LineDesign,
    Phase,
    TowerDesign,
    Truss,
    Tube,
)

MIN_PEAK_M = 3.2  # from the underside of a beam up to the earth wires


def level_ring(z_m: float, width_m: float, depth_m: float, x_m: float = 0.0) -> np.ndarray:
    """The corners of a level rectangle."""
    corners = (1, 1), (-1, 1), (-1, -1), (1, -1)
    return np.array([(x_m + x * width_m / 2, y * depth_m / 2, z_m) for x, y in corners])


def upright_ring(x_m: float, low_m: float, high_m: float, depth_m: float) -> np.ndarray:
    """The corners of a section through an arm or a beam, the lower two first."""
    corners = (1, low_m), (-1, low_m), (-1, high_m), (1, high_m)
    return np.array([(x_m, y * depth_m / 2, z_m) for y, z_m in corners])


def panelled(rings: Sequence[np.ndarray], aspect: float, min_width_m: float) -> np.ndarray:
    """Add rings between these, so that each panel is about `aspect` times as long as it is wide."""
    found = [rings[0][None]]
    for near, far in pairwise(rings):
        wide, narrow = (
            max(*np.linalg.norm(ring[1:3] - ring[:2], axis=1), min_width_m) for ring in (near, far)
        )
        length_m = np.linalg.norm((far - near).mean(axis=0))
        panels = max(round(length_m / (aspect * (wide + narrow) / 2)), 1)
        lengths = np.cumsum((narrow / wide) ** (np.arange(panels) / panels))
        found.append(near + (lengths / lengths[-1])[:, None, None] * (far - near))
    return np.concatenate(found)


@dataclass
class Framework:
    """A tower while its shape puts it together."""

    line: LineDesign
    is_tension: bool
    trusses: list[Truss] = field(default_factory=list)
    tubes: list[Tube] = field(default_factory=list)
    phases: list[Phase] = field(default_factory=list)
    earth_tips_m: list[tuple[float, float, float]] = field(default_factory=list)

    @property
    def tip_depth_m(self) -> float:
        return TENSION_TIP_M if self.is_tension else 0.15

    def truss(
        self,
        rings: Sequence[np.ndarray],
        weight: float = 0.75,
        is_crossed: bool = False,
        stands: bool = False,
    ) -> np.ndarray:
        """Add a truss whose chords are `weight` times as wide as a leg. Give all its rings."""
        line = self.line
        leg_m = line.leg_flange_m * (1.15 if self.is_tension else 1)
        aspect = line.panel_aspect * (1 if is_crossed else 0.85)
        rings_m = panelled(rings, aspect, 0.75 * line.voltage.top_side_m[0])
        brace_m = line.brace_flange_m * (0.3 + 0.7 * weight)
        self.trusses.append(Truss(rings_m, weight * leg_m, brace_m, is_crossed, stands))
        return rings_m

    def arm(self, root: np.ndarray, tip: np.ndarray, hangers_m: Iterable[float] = ()) -> np.ndarray:
        """Add a lattice arm from a section at the body, with a joint at each hanger's x."""
        end = upright_ring(tip[0], tip[2], tip[2] + 0.1, self.tip_depth_m)
        shares = sorted((x_m - root[0, 0]) / (tip[0] - root[0, 0]) for x_m in hangers_m)
        joints = [root + share * (end - root) for share in shares if 0.02 < share < 0.98]
        return self.truss([root, *joints, end])

    def peak(self, root: np.ndarray, x_m: float, z_m: float) -> None:
        """Add a spike from a level ring, and hang an earth wire on it."""
        self.truss([root, level_ring(z_m, 0.12, 0.12, x_m)], 0.6)
        self.earth_tips_m.append((x_m, 0.0, z_m))

    def hang(
        self, rings: np.ndarray, x_m: float, vee_m: float = 0.0, has_support: bool = False
    ) -> None:
        """Hang a phase from the underside of an arm or a beam."""
        edge = rings[np.argsort(rings[:, 0, 0]), 0]
        y_m, z_m = (float(np.interp(x_m, edge[:, 0], edge[:, axis])) for axis in (1, 2))
        self.phases.append(Phase(np.array([x_m, 0.0, z_m]), 2 * abs(y_m), vee_m, has_support))

    def design(self) -> TowerDesign:
        points = [truss.rings.reshape(-1, 3) for truss in self.trusses]
        points_m = np.vstack([*points, *([tube.start_m, tube.end_m] for tube in self.tubes)])
        feet_m = [np.abs(truss.rings[0, :, :2]).max() for truss in self.trusses if truss.stands]
        feet_m += [abs(tube.start_m[0]) + tube.radii_m[0] for tube in self.tubes if tube.stands]
        return TowerDesign(
            voltage_kv=self.line.voltage_kv,
            is_tension=self.is_tension,
            height_m=float(points_m[:, 2].max()),
            base_side_m=2 * float(max(feet_m)),
            reach_m=float(np.abs(points_m[:, 0]).max()),
            phases=tuple(self.phases),
            earth_tips_m=np.array(self.earth_tips_m),
            trusses=tuple(self.trusses),
            tubes=tuple(self.tubes),
        )


@dataclass(frozen=True)
class Mast:
    """A square body, which narrows quickly up to its waist and then slowly."""

    levels_m: tuple[float, float, float]  # the ground, the waist and the top
    sides_m: tuple[float, float, float]

    @classmethod
    def draw(
        cls, line: LineDesign, waist_m: float, top_m: float, rng: np.random.Generator
    ) -> "Mast":
        side_m = rng.uniform(*line.voltage.top_side_m)
        base_m = rng.uniform(*line.voltage.base_side_m) * rng.choice((1, 0.6), p=(0.85, 0.15))
        waist_side_m = min(side_m * rng.uniform(1.1, 1.8), 0.85 * base_m)
        return cls((0, waist_m, top_m), (base_m, waist_side_m, side_m))

    def side_m(self, z_m: float) -> float:
        return float(np.interp(z_m, self.levels_m, self.sides_m))

    def ring(self, z_m: float) -> np.ndarray:
        return level_ring(z_m, self.side_m(z_m), self.side_m(z_m))

    def root(self, side: float, low_m: float, high_m: float) -> np.ndarray:
        """The section of the body's face that an arm starts from."""
        low, high = (
            upright_ring(side * self.side_m(z_m) / 2, low_m, high_m, self.side_m(z_m))
            for z_m in (low_m, high_m)
        )
        return np.vstack([low[:2], high[2:]])

    def stand(self, frame: Framework, joints_m: Iterable[float], earth_arm_m: float) -> None:
        """Add the body, with a spike for one earth wire, or two short arms for a pair."""
        top_m, joints_m = self.levels_m[2], sorted({0.0, *joints_m})
        neck_m = top_m - min(0.7 * self.sides_m[2], (top_m - joints_m[-1]) / 2)
        if not earth_arm_m:
            frame.truss([*map(self.ring, joints_m)], 1, is_crossed=True, stands=True)
            frame.peak(self.ring(joints_m[-1]), 0.0, top_m)
            return
        frame.truss([*map(self.ring, (*joints_m, neck_m, top_m))], 1, is_crossed=True, stands=True)
        for side in (1, -1):
            end = upright_ring(side * earth_arm_m, top_m - 0.1, top_m, 0.12)
            frame.truss([self.root(side, neck_m, top_m), end], 0.55)
            frame.earth_tips_m.append((side * earth_arm_m, 0.0, top_m - 0.1))
