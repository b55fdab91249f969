"""MIoU of several models on the same test views, under each of a task's lightings.

python benchmarks/ablations/by_lighting.py pylon-inspection fusion rgb-only trained/model.yaml
"""

import sys
from itertools import islice

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.perception.metrics import confusion_matrix, scores
from gridpatrol.perception.segmenters import load_segmenter, locate
from gridpatrol.scenarios.tasks import TASKS

WORLDS, FRAMES_PER_WORLD = 20, 3
LIGHTINGS = {
    "pylon-inspection": ("noon", "overcast", "backlit", "dusk", "night", "fog", "crossover"),
    "knob-turn": ("normal", "dim", "glare", "emergency"),
}


def main(task_name: str, *models: str) -> None:
    task, lightings = TASKS[task_name], LIGHTINGS[task_name]
    count = len(task.classes.names)
    segmenters = [load_segmenter(locate(model), task.classes) for model in models]
    matrices = np.zeros((len(models), len(lightings), count, count), np.int64)
    for column, lighting in enumerate(lightings):
        settings = task.settings.model_validate({"world": {"lighting": lighting}})
        for world in range(column * WORLDS, (column + 1) * WORLDS):
            for frame in islice(task.stills(settings, Seed(world), "close"), FRAMES_PER_WORLD):
                matrices[:, column] += [
                    confusion_matrix(frame.labels, s(frame), count) for s in segmenters
                ]
    pooled = np.concatenate([matrices, matrices.sum(axis=1, keepdims=True)], axis=1)
    print("model", *lightings, "all", sep=" | ")
    for model, row in zip(models, scores(pooled, task.classes)["miou"], strict=True):
        print(model, *(f"{miou:.3f}" for miou in row), sep=" | ")


if __name__ == "__main__":
    main(*sys.argv[1:])
