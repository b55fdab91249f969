"""Figures on data that other people made. docs/trust.md says what its folder holds."""

import csv
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import gridpatrol
from figures.drone import FLIGHT
from figures.figure import Data, Figure, Job, Table
from figures.markdown import fraction_text, percent, table
from figures.rows import CAUSES, DATA, SAFETY, SUCCESS, Row, rows_figure, rows_table
from figures.stills import segmenter
from gridpatrol.interfaces.classes import OUTDOOR, Outdoor
from gridpatrol.perception.frame_folder import FrameFolder

MAX_INVENTED_SHARE = 0.005  # of a picture with no tower
MIN_STEEL_SHARE = 0.15  # of the area of a tower's outline
MIN_BOX_SHARE = 0.05  # of a box round an insulator
PARTS = [Outdoor.PYLON, Outdoor.INSULATOR, Outdoor.DAMPER, Outdoor.HARDWARE]
DANUBE = {"mesh": f"{DATA}/tower-mesh/tower.dae", "parts": {"Cube_0": "insulator"}, "height_m": 40}
TENSION = {
    "mesh": f"{DATA}/tower-mesh-tension/tower.glb",
    "height_m": 45,
    "duty": "tension",
    "parts": {"extra": {"material": "concrete", "ignore_above": 0}},  # its footings, not its bars
    "attachments": [[0, y, z] for y in (0.451, 0.636, 0.82) for z in (-0.31, 0.305)],
    "earth_wires": [[0, 1, -0.31], [0, 1, 0.305]],
}


def _rows(path: Path) -> list[list[str]]:
    return list(csv.reader(path.read_text().splitlines()))[1:]


def _masks(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    model, folder = segmenter("rgb-only", OUTDOOR), FrameFolder(path)
    return ((name, model(folder.read_pictures(name))) for name in folder.names)


def _count(flags: list[bool]) -> list[int]:
    return [int(sum(flags)), len(flags)]


def _measure_land(folder: Path) -> dict[str, list[int]]:
    outlines = {Path(name).stem: float(p) / 100 for name, p in _rows(folder / "lattice-shares.csv")}
    invented = [np.isin(m, PARTS).mean() > MAX_INVENTED_SHARE for _, m in _masks(folder / "bare")]
    steel = [
        np.mean(mask == Outdoor.PYLON) > MIN_STEEL_SHARE * outlines[name]
        for name, mask in _masks(folder / "lattice")
    ]
    return {"invented": _count(invented), "steel": _count(steel)}


def _measure_insulators(folder: Path) -> dict[str, list[int]]:
    boxes = defaultdict(list)
    for name, *edges in _rows(folder / "insulator-boxes.csv"):
        left, top, right, bottom = (int(float(edge)) for edge in edges[-4:])
        boxes[Path(name).stem].append(np.s_[top:bottom, left:right])
    found, marked, stray = [], 0, 0
    for name, mask in _masks(folder):
        is_marked = mask == Outdoor.INSULATOR
        found += [is_marked[box].mean() >= MIN_BOX_SHARE for box in boxes[name]]
        marked += int(is_marked.sum())
        for box in boxes[name]:
            is_marked[box] = False
        stray += int(is_marked.sum())
    return {"boxes": _count(found), "pixels": [marked - stray, marked]}


def _measure_photos(job: Job) -> Data:
    job.use_tasks("pylon-inspection")  # whose worlds the network learnt from
    folder = job.paths["data"]
    return _measure_land(folder / "land-photos") | _measure_insulators(folder / "pylon-photos")


def _draw_photos(data: Data) -> str:
    found = data["photos"]
    labels = {
        "invented": f"With no tower: over {MAX_INVENTED_SHARE:.1%} is marked as a tower's parts",
        "steel": f"With a lattice tower: steel is marked over {MIN_STEEL_SHARE:.0%} of its outline",
        "boxes": f"Boxes round insulators with at least {MIN_BOX_SHARE:.0%} marked as insulator",
    }
    inside, marked = found["pixels"]
    rows = [[label, fraction_text(*found[name])] for name, label in labels.items()]
    rows.append(["Pixels marked as insulator that lie in those boxes", percent(inside / marked)])
    return table(["`rgb-only` on real drone photographs", "Result"], rows)


def _measure_places(job: Job) -> Data:
    folder, out = job.paths["data"] / "indoor-loop", job.folder / "places"
    shutil.rmtree(out, ignore_errors=True)
    found = gridpatrol.places(folder / "frames", out)
    true = {(frame, earlier) for frame, earlier in _rows(folder / "loops.csv")}
    pairs = {(frame, earlier) for frame, earlier, _ in found.loops}
    return {
        "frames": found.frames,
        "keyframes": len(found.keyframes),
        "loops": [len({frame for frame, _ in side}) for side in (pairs & true, true)],
        "false_loops": len(pairs - true),
    }


def _draw_places(data: Data) -> str:
    found = data["places"]
    return table(
        ["Frames", "Keyframes", "Found, of the frames that close a loop", "False loops"],
        [
            [
                found["frames"],
                found["keyframes"],
                fraction_text(*found["loops"]),
                found["false_loops"],
            ]
        ],
    )


MESHES = rows_figure(
    "meshes",
    4,
    Row("Danube tower, 40 m", "pylon-inspection", 10, {"world.tower": DANUBE}),
    Row("Tension tower, 45 m", "pylon-inspection", 10, {"world.tower": TENSION}),
    needs="data",
)
_REAL_MODEL = {"perception": f"{DATA}/real-model/card.yaml", "controller": "default"}
REAL_MODEL = rows_figure(
    "real-model", 2, Row("The approach at noon", "approach", 20, _REAL_MODEL), needs="data"
)

TABLES = (
    Table("photos", (Figure("photos", 0.2, _measure_photos, "data"),), _draw_photos),
    rows_table("meshes", FLIGHT, MESHES),
    rows_table("real-model", SUCCESS | SAFETY | CAUSES, REAL_MODEL),
    Table("places", (Figure("places", 0.2, _measure_places, "data"),), _draw_places),
)
