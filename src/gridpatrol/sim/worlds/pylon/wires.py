"""Stringing a line: each phase's wires and each earth wire, from one tower's hold to the next."""

import math
from itertools import pairwise

import numpy as np

from gridpatrol.geometry.transforms import UP, transform_points
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.sway import Swing, drag_per_weight
from gridpatrol.sim.worlds.pylon import fittings
from gridpatrol.sim.worlds.pylon.defects import Defect, choose
from gridpatrol.sim.worlds.pylon.line_builder import Hold, LineBuilder
from gridpatrol.sim.worlds.pylon.route import Tower
from gridpatrol.sim.worlds.pylon.spans import Bundle, DamperPlace, span_model
from gridpatrol.sim.worlds.pylon.string_sets import ACROSS

EARTH_WIRE_RADIUS_M, EARTH_SAG_SHARE, EARTH_WIRE_KG_M3 = 0.007, 0.75, 4500.0
_Damper = tuple[int, int, DamperPlace]  # its span, its phase, and its place there


def add_earth_clamps(line: LineBuilder, tower: Tower) -> list[list[Hold]]:
    """An earth wire lies on top of a peak, or hangs under an arm."""
    builder, holds = SceneBuilder(), []
    for tip_m in tower.design.earth_tips_m:
        seat_m = tip_m + (0.2 if tip_m[2] > tower.design.height_m - 0.05 else -0.3) * UP
        if tower.is_detailed:
            builder.add(fittings.links(tip_m, seat_m, ACROSS), line.finishes.hardware)
            builder.add(fittings.suspension_clamp(seat_m), line.finishes.hardware)
        seat_m = transform_points(seat_m, tower.pose)
        holds.append([Hold(seat_m[None], seat_m)] * 2)
    if holds and tower.is_detailed:
        line.add(builder.model(), tower.pose)
    return holds


def _missing_dampers(line: LineBuilder, style: fittings.DamperStyle) -> list[_Damper]:
    dampers = [
        (number - end, index, (end, wire, count))
        for number, index in line.phases
        for end in (0, 1)
        for wire, count in np.ndindex(line.design.voltage.bundle, len(style.distances_m))
    ]
    return choose(dampers, line.settings.defects.missing_damper, line.seed.stream("missing_damper"))


def _bundle(
    line: LineBuilder, start: Hold, end: Hold, sag_m: float, is_earth: bool
) -> tuple[Bundle, Swing]:
    ends_m, finishes, drag = (start.wires_m, end.wires_m), line.finishes, line.drag
    bundle = Bundle(*ends_m, sag_m, line.design.voltage.wire.diameter_m / 2, finishes.conductor)
    if is_earth:
        bundle = Bundle(*ends_m, EARTH_SAG_SHARE * sag_m, EARTH_WIRE_RADIUS_M, finishes.earth_wire)
        drag = drag_per_weight(2 * EARTH_WIRE_RADIUS_M, EARTH_WIRE_KG_M3)
    hangers_m = np.array([start.hanger_m, end.hanger_m])
    return bundle, Swing(np.eye(4), np.mean(ends_m, axis=1), hangers_m, drag)


def add_spans(line: LineBuilder, holds: list[list[list[Hold]]]) -> None:
    """`holds` has a pair, behind and ahead, for each phase and then earth wire of each tower."""
    style = fittings.draw_damper_style(line.seed.stream("fittings"))
    missing = _missing_dampers(line, style)
    for number, (near, far) in enumerate(pairwise(line.towers)):
        sag_m = line.design.sag_m(math.dist(near.foot_m[:2], far.foot_m[:2]))
        damped = [end for end, tower in enumerate((near, far)) if tower.is_detailed]
        for index, (_, start) in enumerate(holds[number]):
            is_earth = index >= len(near.design.phases)
            bundle, swing = _bundle(line, start, holds[number + 1][index][0], sag_m, is_earth)
            own = [place for *span, place in missing if span == [number, index]]
            model, lost_m = span_model(bundle, damped, own, style, line.finishes)
            blown = line.add(model, np.eye(4), swing)
            line.wires_m.append(bundle.paths_m[-1])
            for (end, *_), still_m in lost_m.items():
                points_m = transform_points(still_m, blown)
                line.defects.append(Defect("missing_damper", number + end, points_m, None, swing))
