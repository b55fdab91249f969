"""Hanging one phase on a tower: its insulator sets, and on a tension tower its jumper."""

from dataclasses import replace

import numpy as np

from gridpatrol.geometry.transforms import UP, pose_of, transform_points, unit
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import Model
from gridpatrol.sim.sway import Swing
from gridpatrol.sim.worlds.pylon.defects import Defect
from gridpatrol.sim.worlds.pylon.line_builder import Clamps, Hold, LineBuilder
from gridpatrol.sim.worlds.pylon.spans import jumper_model
from gridpatrol.sim.worlds.pylon.string_sets import ALONG, SetKind, SetOrder


def _add_set(
    line: LineBuilder, number: int, kind: SetKind, clamp: Material, pose: np.ndarray
) -> tuple[Hold, np.ndarray]:
    """Hang a set on a tower. Give its hold on the wires, and where its clamps are."""
    is_detailed, hanger_m = line.towers[number].is_detailed, pose[:3, 3]
    damages = tuple(next(line.damages) if is_detailed else () for _ in range(1 + (kind == "vee")))
    made, swing = line.set_for(SetOrder(kind, clamp, damages)), None
    if kind == "suspension":
        axle_m = hanger_m + np.outer((-1, 1), pose[:3, 1])
        swing = Swing(pose, axle_m, axle_m, line.drag)
    blown = line.add(made.model if is_detailed else Model(made.model.levels[1:]), pose, swing)
    for string, lost_m in zip(made.strings, made.lost_m, strict=True) if is_detailed else ():
        line.defects += [
            Defect(damage.kind, number, transform_points(points_m, blown), len(line.strings), swing)
            for damage, points_m in lost_m.items()
        ]
        line.add_string(number, replace(string, swing=swing), blown)
    wires_m = transform_points(made.wires_m, pose)
    hold = Hold(wires_m, hanger_m if swing else wires_m.mean(axis=0))
    return hold, transform_points(made.clamps_m, blown)


def _add_tension_sets(
    line: LineBuilder, number: int, index: int, clamp: Material
) -> tuple[list[Hold], np.ndarray]:
    """Add a string toward each neighbour, and the jumper between them."""
    tower, holds, lugs_m = line.towers[number], [], []
    phase, tip_m = tower.design.phases[index], tower.tip_m(index)
    for way in (-1, 1):
        onward_m = line.towers[number + way].tip_m(index) - tip_m
        sag_m = line.design.sag_m(np.hypot(*onward_m[:2]))
        axis = unit(onward_m - 5 * sag_m * UP)  # the string's weight steepens it
        across = unit(np.cross(axis, UP))
        anchor_m = transform_points(phase.tip_m + way * phase.depth_m / 2 * ALONG, tower.pose)
        pose = pose_of(np.column_stack([across, axis, np.cross(across, axis)]), anchor_m)
        hold, own_lugs_m = _add_set(line, number, "tension", clamp, pose)
        order = np.arange(len(own_lugs_m)) ^ (way < 0 and len(own_lugs_m) > 1)  # turned about
        holds.append(hold._replace(wires_m=hold.wires_m[order]))
        lugs_m.append(own_lugs_m[order])
    ends_m, swing = np.mean(lugs_m, axis=1), None
    if phase.has_support:
        pose = pose_of(tower.pose[:3, :3], tip_m)
        lowest_m = _add_set(line, number, "support", line.finishes.hardware, pose)[1]
    else:
        lowest_m = np.mean(lugs_m, axis=0) - 0.7 * line.design.drop_m * UP
        swing = Swing(np.eye(4), ends_m, ends_m, line.drag)
    line.add(
        jumper_model(lugs_m[0], lugs_m[1], lowest_m, line.finishes.conductor), np.eye(4), swing
    )
    return holds, ends_m


def add_phase(line: LineBuilder, number: int, index: int) -> list[Hold]:
    """Give a phase's holds on the span behind a tower, and on the one ahead."""
    tower, rise_k = line.towers[number], line.settings.hot_clamp_rise_k
    # A clamp carries the conductor's heat, and a bad one its own as well.
    rise_k *= (number, index) in line.hot
    clamp = replace(line.finishes.hardware, wire=line.design.voltage.wire, fault_rise_k=rise_k)
    if tower.design.is_tension:
        holds, places_m = _add_tension_sets(line, number, index, clamp)
    else:
        kind: SetKind = "vee" if tower.design.phases[index].vee_m else "suspension"
        pose = pose_of(tower.pose[:3, :3], tower.tip_m(index))
        hold, seats_m = _add_set(line, number, kind, clamp, pose)
        holds, places_m = [hold, hold], seats_m.mean(axis=0, keepdims=True)
    if tower.is_detailed:
        line.clamps.append(Clamps(places_m, clamp))
    return holds
