"""Measure the default inspector on stills of single strings, from 5-10 m at 4-5 mm a pixel.

python benchmarks/inspector/measure.py train|test FIRST_SEED WORLDS
"""

import math
import sys
from collections import Counter

import numpy as np
from views import draw_eye, draw_stand

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.album import Album
from gridpatrol.envs.drone.judge import Photo
from gridpatrol.envs.pylon.framing import view_slacks
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.interfaces.inspection import DEFECT_KINDS
from gridpatrol.perception.inspection.discs import KINDS
from gridpatrol.perception.inspection.inspectors import load_inspector
from gridpatrol.sim.robots.drone import OpticalFlow
from gridpatrol.sim.sensors.still_sensor import StillSensor
from gridpatrol.sim.site_physics import SitePhysics

STRINGS_PER_WORLD, MAX_TILT_DEG, MAX_SIDE_PX = 5, 35, 1280
STILL = OpticalFlow(np.zeros(2), np.zeros(2))


def photograph(seed: Seed) -> Album:
    """Photograph some of a tower's strings, each once, from a place where it is well framed."""
    (settings, world, rig), rng = draw_stand(seed, (64, 64), 0.35), seed.stream("photographs")
    physics, m_per_px = SitePhysics(120, world.scene), rng.uniform(0.004, 0.005)
    side_px = min(round(world.strings[0].length_m / m_per_px / rng.uniform(0.3, 0.7)), MAX_SIDE_PX)
    effects, album = settings.cameras.payload.effects, Album(world.defects, physics, np.zeros(3))
    sensor = StillSensor(rig.renderer, Intrinsics(side_px, side_px, 20), effects, rng)
    for index in rng.permutation(len(world.strings))[:STRINGS_PER_WORLD].tolist():
        string = world.strings[index]
        for eye_m, tilt_deg in filter(
            None, (draw_eye(world, string, MAX_TILT_DEG, rng) for _ in range(9))
        ):
            half_rad = math.atan(side_px / 2 * m_per_px / math.dist(eye_m, string.centre_m))
            lens = Intrinsics(side_px, side_px, 2 * math.degrees(half_rad))
            view = Camera.looking_at(lens, eye_m, string.centre_m)
            if min(view_slacks(string, view, physics).values()) >= 0:
                still = sensor.take(view, (), np.zeros(2))[0]
                photo = Photo(0, view, STILL, still, still=still)
                notes = {"string": index, "tilt_deg": tilt_deg, "columns": len(string.ends_m)}
                album.add(photo, lambda defect, own=index: defect.string == own, notes)
                break
    physics.close()
    return album


def count(album: Album) -> Counter[str]:
    """Count the defects on the strings that were photographed, and what became of them."""
    rulings, proofs, counts = album.rulings(())[1], album.proofs(), Counter[str]()
    strings = {page.notes["string"] for page in album.pages.values()}
    for index, defect in enumerate(album.defects):
        counts[defect.kind] += defect.string in strings
        counts[f"{defect.kind} photographed"] += index in proofs
        counts[f"{defect.kind} found"] += ("found", index) in rulings
    return counts + Counter(photographs=len(strings), false=rulings.count(("false", None)))


def measure(split: str, first_seed: int, worlds: int) -> Counter[str]:
    inspector, counts = load_inspector("default", DEFECT_KINDS), Counter[str]()
    for number in range(first_seed, first_seed + worlds):
        album = photograph(Seed(number, split))
        album.inspected = [found for photo in album.photographs() for found in inspector(photo)]
        counts += count(album)
    return counts


def main(split: str, first_seed: int, worlds: int) -> None:
    counts = measure(split, first_seed, worlds)
    for kind in KINDS:
        seen, found = counts[f"{kind} photographed"], counts[f"{kind} found"]
        print(f"{kind}: {counts[kind]}, of which {seen} were photographed and {found} found")
    print(f"false defects: {counts['false']} in {counts['photographs']} photographs")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
