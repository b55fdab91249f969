"""What a tower carries: strings, fittings, and the wires to its neighbours."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gridpatrol.geometry.transforms import UP, direction, unit
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.worlds.pylon import fittings
from gridpatrol.sim.worlds.pylon.design import TowerDesign
from gridpatrol.sim.worlds.pylon.finishes import Finishes
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString, add_string, draw_string_style
from gridpatrol.sim.worlds.pylon.tower import TENSION_TIP_M

ACROSS, ALONG = np.array([1.0, 0.0, 0.0]), np.array([0.0, 1.0, 0.0])
EARTH_WIRE_RADIUS_M = 0.007
LIVE_LINK_M = 0.3  # fittings between the last disc and the yoke or clamp
_BUNDLES = {  # each sub-conductor's place: across and up, from the end of the string
    1: [(0.0, 0.0)],
    2: [(-0.2, -0.15), (0.2, -0.15)],
    4: [(-0.225, -0.15), (0.225, -0.15), (0.225, -0.6), (-0.225, -0.6)],
}
_SPAN_SHARES = (1 - np.cos(np.linspace(0, np.pi, 25))) / 2  # shorter pieces near the towers


def sagging(
    start: np.ndarray, end: np.ndarray, sag_m: float, shares: np.ndarray = _SPAN_SHARES
) -> np.ndarray:
    """Points of a hanging wire. A parabola is within centimetres of the catenary."""
    share = shares[:, None]
    return start + share * (end - start) - 4 * sag_m * share * (1 - share) * UP


def neighbour_m(design: TowerDesign, way: int) -> np.ndarray:
    """The foot of the next tower, ahead (1) or behind (-1)."""
    return design.span_m * direction(way * (math.pi / 2 - design.deviation_rad))


@dataclass(frozen=True)
class Clamps:
    """Those of one phase: a bundle's at one place, or on a tension tower at two."""

    places_m: np.ndarray
    material: Material


class LineBuilder:
    """Dresses one tower, and notes its strings."""

    def __init__(
        self,
        builder: SceneBuilder,
        design: TowerDesign,
        finishes: Finishes,
        rng: np.random.Generator,
    ) -> None:
        self._builder, self._design, self._finishes = builder, design, finishes
        self._string_style = draw_string_style(design, rng)
        self._damper_style = fittings.draw_damper_style(rng)
        self._bundle = np.array([(x, 0, z) for x, z in _BUNDLES[design.bundle]])
        self.strings: list[InsulatorString] = []

    def add_phase(self, tip: np.ndarray, fault_rise_k: float) -> Clamps:
        """One phase from an arm's tip. A rise above zero makes its clamps overheat."""
        # A clamp carries the conductor's heat, and a bad one its own as well.
        clamp = replace(self._finishes.hardware, wire=self._design.wire, fault_rise_k=fault_rise_k)
        add_set = self._add_tension_set if self._design.is_tension else self._add_suspension_set
        return Clamps(add_set(tip, clamp), clamp)

    def add_earth_wire(self, tip: np.ndarray) -> None:
        seat = tip + (0.2 if tip[0] == 0 else -0.3) * UP
        self._builder.add(fittings.links(tip, seat, ACROSS), self._finishes.hardware)
        self._builder.add(fittings.suspension_clamp(seat), self._finishes.hardware)
        for way in (1, -1):
            end = seat + neighbour_m(self._design, way)
            self._add_span(seat, end, 0.75, EARTH_WIRE_RADIUS_M, self._finishes.earth_wire)

    def _add_linked_string(
        self, anchor: np.ndarray, axis: np.ndarray, sideways: np.ndarray
    ) -> np.ndarray:
        """Links, discs and links again; gives the point where they end."""
        design, hardware = self._design, self._finishes.hardware
        start = anchor + design.link_m * axis
        string = add_string(
            self._builder, start, axis, sideways, design, self._string_style, self._finishes
        )
        self.strings.append(string)
        last = start + self._string_style.length_m * axis
        end = last + LIVE_LINK_M * axis
        self._builder.add(fittings.links(anchor, start, sideways), hardware)
        self._builder.add(fittings.links(last, end, sideways), hardware)
        if design.has_twin_strings:
            for side, outward in ((0, -axis), (1, axis)):
                first, second = string.ends_m[:, side] + 0.04 * outward
                apex = (first + second) / 2 + 0.16 * outward
                self._builder.add(fittings.yoke(apex, first, second), hardware)
        return end

    def _add_suspension_set(self, tip: np.ndarray, clamp: Material) -> np.ndarray:
        end = self._add_linked_string(tip, -UP, ALONG)
        seats = end + self._bundle - 0.08 * UP
        hardware = self._finishes.hardware
        if len(seats) > 1:
            self._builder.add(fittings.yoke(end + 0.06 * UP, *(seats[:2] + 0.12 * UP)), hardware)
        for lower, upper in zip(seats[2:], seats[1::-1], strict=False):
            self._builder.add(fittings.links(upper, lower + 0.1 * UP, ACROSS), hardware)
        for seat in seats:
            self._builder.add(fittings.suspension_clamp(seat), clamp)
        for way in (1, -1):
            self._add_bundle(seats, seats + neighbour_m(self._design, way))
        return seats.mean(axis=0, keepdims=True)

    def _add_tension_set(self, tip: np.ndarray, clamp: Material) -> np.ndarray:
        design, lugs = self._design, []
        for way in (1, -1):
            onward = neighbour_m(design, way)
            axis = unit(onward - 5 * design.sag_m * UP)  # the string's weight steepens it
            end = self._add_linked_string(tip + way * TENSION_TIP_M / 2 * ALONG, axis, ACROSS)
            grips = end + self._bundle - self._bundle.mean(axis=0) + 0.2 * axis
            for grip in grips:
                self._builder.add(fittings.links(end, grip, UP), self._finishes.hardware)
                self._builder.add(fittings.tension_clamp(grip, axis), clamp)
            if len(grips) > 1:
                self._builder.add(fittings.yoke(end, *grips[:2]), self._finishes.hardware)
            self._add_bundle(grips + 0.45 * axis, grips + tip - end + onward)
            lugs.append(grips + 0.1 * axis - 0.24 * UP)
        shares = (1 - np.cos(np.linspace(0, np.pi, 17))) / 2
        droop = 0.85 * self._string_style.length_m * (4 * shares * (1 - shares)) ** 0.65
        for ahead, behind in zip(*lugs, strict=True):
            jumper = sagging(ahead, behind, 0.0, shares) - droop[:, None] * UP
            self._builder.add_path(jumper, design.wire.diameter_m / 2, self._finishes.conductor)
        return np.mean(lugs, axis=1)

    def _add_bundle(self, starts: np.ndarray, ends: np.ndarray) -> None:
        design = self._design
        for start, end in zip(starts, ends, strict=True):
            self._add_span(start, end, 1.0, design.wire.diameter_m / 2, self._finishes.conductor)
        if len(starts) > 1:
            shares = np.arange(18, 140, 55) / design.span_m
            wires = [sagging(a, b, design.sag_m, shares) for a, b in zip(starts, ends, strict=True)]
            for spacer in np.stack([*wires, wires[0]], axis=1):
                self._builder.add_path(spacer, 0.02, self._finishes.hardware)

    def _add_span(
        self,
        start: np.ndarray,
        end: np.ndarray,
        sag_share: float,
        radius_m: float,
        material: Material,
    ) -> None:
        path = sagging(start, end, sag_share * self._design.sag_m)
        self._builder.add_path(path, radius_m, material)
        reach_m = np.linalg.norm(path - start, axis=1)
        for distance_m in self._damper_style.distances_m:
            grip = np.array([np.interp(distance_m, reach_m, column) for column in path.T])
            fittings.add_damper(
                self._builder,
                grip,
                unit(path[1] - path[0]),
                self._damper_style,
                self._finishes.damper,
            )
