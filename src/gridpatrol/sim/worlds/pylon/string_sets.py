"""Insulator sets: the strings, links, yokes and clamps that hold one phase to a tower.

Each is a model in its own axes, with its origin on the steel. Like sets share one model.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from gridpatrol.geometry.transforms import UP
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import Model
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.worlds.pylon import fittings
from gridpatrol.sim.worlds.pylon.design import LIVE_LINK_M, LineDesign
from gridpatrol.sim.worlds.pylon.finishes import Finishes
from gridpatrol.sim.worlds.pylon.insulators import (
    TWIN_SPACING_M,
    Damage,
    InsulatorString,
    add_arc_fittings,
    add_column,
)
from gridpatrol.sim.worlds.pylon.string_style import StringStyle

SetKind = Literal["suspension", "vee", "tension", "support"]
ACROSS, ALONG = np.array([1.0, 0.0, 0.0]), np.array([0.0, 1.0, 0.0])
RODS_FROM_M_PER_PX = 0.2  # a disc is then about a pixel wide
BUNDLES = {  # each sub-conductor's place, from the end of the string, in mirrored pairs
    1: np.array([(0.0, 0, 0)]),
    2: np.array([(-0.2, 0, -0.15), (0.2, 0, -0.15)]),
    4: np.array([(-0.225, 0, -0.15), (0.225, 0, -0.15), (0.225, 0, -0.6), (-0.225, 0, -0.6)]),
}


class SetOrder(NamedTuple):
    """What a set is to be. A tension set runs along +y, and the others hang down."""

    kind: SetKind
    clamp: Material
    damages: tuple[tuple[Damage, ...], ...]  # of each string


@dataclass(frozen=True)
class StringSet:
    model: Model
    strings: tuple[InsulatorString, ...]
    wires_m: np.ndarray  # where each sub-conductor leaves it
    clamps_m: np.ndarray  # each one's clamp; on a tension set, the lug of its jumper
    lost_m: tuple[dict[Damage, np.ndarray], ...]  # for each string: where its damage took material


class _SetBuilder:
    def __init__(
        self, order: SetOrder, line: LineDesign, style: StringStyle, finishes: Finishes
    ) -> None:
        self.order, self.line, self.style, self.finishes = order, line, style, finishes
        self.near, self.far = SceneBuilder(), SceneBuilder()
        self.strings, self.lost_m = list[InsulatorString](), list[dict[Damage, np.ndarray]]()
        self.bundle = BUNDLES[line.voltage.bundle]

    def linked_string(self, anchor: np.ndarray, axis: np.ndarray, aside: np.ndarray) -> np.ndarray:
        """Add links, discs and links again, with a twin's columns `aside`. Give the far end."""
        line, style, finishes, kind = self.line, self.style, self.finishes, self.order.kind
        is_tension = kind == "tension"
        is_twin = line.has_twin_tension if is_tension else line.has_twin_suspension
        offsets_m = (
            np.array((-0.5, 0.5) if is_twin and kind != "support" else (0,)) * TWIN_SPACING_M
        )
        start = anchor + line.link_m * (1 + is_tension) * axis
        last = start + (line.discs + is_tension) * style.pitch_m * axis
        end = last + LIVE_LINK_M * axis
        string = InsulatorString(offsets_m[:, None, None] * aside + [start, last], style.radius_m)
        damages, lost_m = self.order.damages[len(self.strings)], dict[Damage, np.ndarray]()
        with self.near.one_part():
            for column, ends in enumerate(string.ends_m):
                own = [damage for damage in damages if damage.column % len(offsets_m) == column]
                lost_m |= add_column(self.near, ends, style, finishes, own)
            add_arc_fittings(self.near, string, aside, style, finishes, is_tension)
        for side, (link, outward) in enumerate((((anchor, start), -axis), ((last, end), axis))):
            self.near.add(fittings.links(*link, aside), finishes.hardware)
            if len(offsets_m) > 1:
                first, second = string.ends_m[:, side] + 0.04 * outward
                apex = (first + second) / 2 + 0.16 * outward
                self.near.add(fittings.yoke(apex, first, second), finishes.hardware)
        self.far.add_rods(string.ends_m, 0.75 * style.radius_m, finishes.shed)
        self.far.add_rods(np.array([(anchor, start), (last, end)]), 0.03, finishes.hardware)
        self.strings.append(string)
        self.lost_m.append(lost_m)
        return end

    def hanging(self) -> tuple[np.ndarray, np.ndarray]:
        if self.order.kind == "vee":
            sine = self.line.vee_sine
            for side in (1, -1):
                axis = -side * sine * ACROSS - math.sqrt(1 - sine**2) * UP
                end = self.linked_string(side * self.line.vee_m * ACROSS, axis, ALONG)
        else:
            end = self.linked_string(np.zeros(3), -UP, ALONG)
        seats, hardware = end + self.bundle - 0.08 * UP, self.finishes.hardware
        if len(seats) > 1:
            self.near.add(fittings.yoke(end + 0.06 * UP, *(seats[:2] + 0.12 * UP)), hardware)
        for lower, upper in zip(seats[2:], seats[1::-1], strict=False):
            self.near.add(fittings.links(upper, lower + 0.1 * UP, ACROSS), hardware)
        for seat in seats:
            self.near.add(fittings.suspension_clamp(seat), self.order.clamp)
        return seats, seats

    def tension(self) -> tuple[np.ndarray, np.ndarray]:
        end, hardware = self.linked_string(np.zeros(3), ALONG, ACROSS), self.finishes.hardware
        grips = end + self.bundle - self.bundle.mean(axis=0) + 0.2 * ALONG
        for grip in grips:
            self.near.add(fittings.links(end, grip, UP), hardware)
            self.near.add(fittings.tension_clamp(grip, ALONG), self.order.clamp)
        if len(grips) > 1:
            self.near.add(fittings.yoke(end, *grips[:2]), hardware)
        self.far.add_path(np.array([end, end + 0.65 * ALONG]), 0.04, hardware)
        return grips + 0.45 * ALONG, grips + 0.1 * ALONG - 0.24 * UP


def string_set(
    order: SetOrder, line: LineDesign, style: StringStyle, finishes: Finishes
) -> StringSet:
    made = _SetBuilder(order, line, style, finishes)
    wires_m, clamps_m = made.tension() if order.kind == "tension" else made.hanging()
    model = Model((made.near.geometry(), made.far.geometry()), (RODS_FROM_M_PER_PX,))
    return StringSet(model, tuple(made.strings), wires_m, clamps_m, tuple(made.lost_m))
