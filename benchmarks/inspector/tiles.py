"""Render tiles of strings in training worlds, as the default inspector cuts them from photographs.

python benchmarks/inspector/tiles.py FIRST_SEED WORLDS OUT.npz
"""

import math
import sys

import cv2
import numpy as np
from views import Stand, draw_eye, draw_stand

from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import unit
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.interfaces.instances import defect_of
from gridpatrol.perception.inspection.discs import KINDS, ROW_PX, TILE_ROWS, USUAL_M_PER_PX
from gridpatrol.perception.inspection.strips import COLUMN_PX

SIZE_PX = 64, TILE_ROWS + 32  # with room to shift a tile in training
TILES_PER_WORLD = 48
UNSURE = -1


def draw_camera(stand: Stand, rng: np.random.Generator) -> tuple[Camera, float] | None:
    """Look along a column as a strip does, with the errors of finding it. Also give m a pixel."""
    world = stand.world
    defect = rng.choice(world.defects) if world.defects and rng.random() < 0.55 else None
    string = world.strings[defect.string if defect else rng.integers(len(world.strings))]
    if not (drawn := draw_eye(world, string, 20 if rng.random() < 0.7 else 45, rng)):
        return None
    eye_m, ends_m = drawn[0], string.ends_m
    axis = unit(ends_m[0, 1] - ends_m[0, 0])
    across = unit(np.cross(axis, string.centre_m - eye_m))
    apart_m, width_m = abs((ends_m[-1, 0] - ends_m[0, 0]) @ across), 2 * string.radius_m
    first_m, along_m = ends_m[rng.integers(len(ends_m)), 0], rng.uniform(0, string.length_m)
    if defect:
        first_m = min(
            ends_m[:, 0], key=lambda m: np.linalg.norm(np.cross(defect.place_m - m, axis))
        )
        along_m = (defect.place_m - first_m) @ axis + rng.normal(0, width_m)
    if apart_m < width_m * rng.uniform(0.9, 1.3):  # a twin's columns merge in the mask
        first_m, width_m = ends_m[:, 0].mean(axis=0), width_m + apart_m
    m_per_px = width_m / COLUMN_PX * math.exp(rng.normal(-0.04, 0.13))
    target_m = first_m + along_m * axis
    if rng.random() < 0.07:  # whatever was mistaken for a string
        target_m = target_m + rng.normal(0, 1.2, 3)
    forward = unit(target_m - eye_m)
    down = unit(axis - (axis @ forward) * forward)
    fov_deg = math.degrees(SIZE_PX[1] * m_per_px / np.linalg.norm(target_m - eye_m))
    axes = np.array([np.cross(down, forward), down, forward])
    return Camera(Intrinsics(*SIZE_PX, fov_deg), eye_m, axes).rolled(rng.normal(0, 0.025)), m_per_px


def row_labels(stand: Stand, camera: Camera, instances: np.ndarray) -> np.ndarray:
    """Give each row's class. Beside a defect, and at one that is hidden or aside, it is unsure."""
    labels, rows = np.zeros(SIZE_PX[1], np.int8), np.arange(SIZE_PX[1])
    is_marked, sure = defect_of(instances) >= 0, []
    for defect in stand.world.defects:
        (x, y), depth_m = camera.project(defect.place_m)
        if depth_m < 1 or abs(x - SIZE_PX[0] / 2) > COLUMN_PX or not -30 < y < SIZE_PX[1] + 30:
            continue
        px_per_m = camera.lens.focal_px / depth_m
        labels[np.abs(rows - y) < 0.13 * px_per_m + ROW_PX] = UNSURE
        is_seen = is_marked[np.abs(rows - y) < 0.08 * px_per_m, 16:-16].sum() > 25
        first_m, last_m = stand.world.strings[defect.string].ends_m[0]
        chord = np.cross(defect.points_m[-1] - defect.points_m[0], last_m - first_m)
        middle = defect.points_m[len(defect.points_m) // 2] - defect.place_m
        outward = unit(chord) * np.sign(chord @ middle)
        if is_seen and (defect.kind == "missing_disc" or outward @ camera.axes[2] < 0.85):
            sure.append((y, 1 + KINDS.index(defect.kind)))
    for y, label in sure:
        labels[np.abs(rows - y) < 0.8 * ROW_PX] = label
    return labels


def main(first_seed: int, worlds: int, out: str) -> None:
    tiles, labels, scales = [], [], []
    for number in range(first_seed, first_seed + worlds):
        seed = Seed(number, "train")
        stand, rng = draw_stand(seed, SIZE_PX, 0.6), seed.stream("tiles")
        for camera, m_per_px in filter(
            None, (draw_camera(stand, rng) for _ in range(TILES_PER_WORLD))
        ):
            seen = stand.rig.capture(stand.rig.next_frame([camera]), ["rgb"])
            tile = seen.rgb[0].copy()
            if rng.random() < 0.25:  # as a coarser photograph shows it
                share = rng.uniform(0.35, 0.9)
                small = cv2.resize(tile, None, fx=share, fy=share, interpolation=cv2.INTER_AREA)
                tile = cv2.resize(small, SIZE_PX)
            tiles.append(tile)
            labels.append(row_labels(stand, camera, seen.instances[0]))
            has_string = (seen.labels[0, :, 24:-24] == Outdoor.INSULATOR).mean() > 0.3
            scales.append(math.log(m_per_px / USUAL_M_PER_PX) if has_string else math.nan)
    np.savez(out, tiles=tiles, labels=labels, scales=scales)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
