"""What ten times the trees, or ten times the towers, costs a frame on one core.

python benchmarks/crowding.py

The trees are copied nine times, turned about the tower. The line grows from 3 towers to 30, in
three rows. The views are the same close ones each time.
"""

import time
from dataclasses import replace
from itertools import islice

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.envs.pylon.views import still_frames
from gridpatrol.geometry.transforms import pose_of, yaw_matrix
from gridpatrol.sim.scene import Entity
from gridpatrol.sim.sensors.stills import StillBatch, Stills

WORLDS, VIEWS = 4, 20


def more_trees(entities: tuple[Entity, ...]) -> list[Entity]:
    trees = [e for e in entities if len(e.model.levels) > 1 and e.model.sphere[3] < 2]
    turns = [pose_of(yaw_matrix(2 * np.pi * step / 10)) for step in range(1, 10)]
    return [replace(tree, pose=turn @ tree.pose) for tree in trees for turn in turns]


def more_towers(entities: tuple[Entity, ...]) -> list[Entity]:
    tower, neighbour, _ = (e for e in entities if len(e.model.levels) > 1 and e.model.sphere[3] > 2)
    span_m = neighbour.pose[:3, 3]
    aside_m = np.cross(span_m, (0, 0, 60 / np.linalg.norm(span_m)))
    spots = [(i, j) for i in range(-4, 6) for j in (-1, 0, 1) if j or abs(i) > 1]
    shifts = (pose_of(position_m=i * span_m + j * aside_m) for i, j in spots)
    return [replace(tower, pose=shift @ tower.pose) for shift in shifts]


def main() -> None:
    additions = {"as built": lambda _: [], "trees x 10": more_trees, "towers x 10": more_towers}
    seconds = dict.fromkeys(additions, 0.0)
    for number in range(WORLDS):
        world = still_frames(PylonSettings(), Seed(number), "close")
        scene, views = world.stage.scene, list(islice(world.views, VIEWS))
        for name, add in additions.items():
            crowded = replace(scene, entities=(*scene.entities, *add(scene.entities)))
            frames = StillBatch([Stills(world.stage._replace(scene=crowded), iter(views))]).frames()
            next(frames)
            started = time.thread_time()
            list(frames)
            seconds[name] += time.thread_time() - started
    for name, total_s in seconds.items():
        print(f"{name}: {1000 * total_s / WORLDS / (VIEWS - 1):.1f} ms")


if __name__ == "__main__":
    main()
