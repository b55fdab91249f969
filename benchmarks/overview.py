"""Draws the README's picture: python benchmarks/overview.py docs/overview.jpg"""

import sys

import cv2
import numpy as np

from gridpatrol.core.panels import panels
from gridpatrol.scenarios.assembly import assemble_controller, assemble_env
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario

MOMENTS = (  # a suite, its settings, a test world and a step
    ("approach", {}, 1, 11),
    ("approach", {"world.lighting": "night"}, 1, 11),
    ("knob-turn", {}, 0, 12),
)


def row(suite: str, settings: dict[str, str], seed: int, step: int) -> np.ndarray:
    (cell,) = read_one_scenario(suite, as_overrides(settings)).cells
    controller = assemble_controller(cell.task, cell.template.usual)
    with assemble_env(cell, "test") as env:
        observation, info = env.reset(seed=seed)
        controller.reset(info["briefing"], 0)
        while (step := step - 1) > 0 or observation["mask_age_s"]:
            observation, *_, info = env.step(controller.act(observation))
    return np.hstack(panels(observation, info["labels"], cell.task.classes.names, 320))


if __name__ == "__main__":
    picture = np.vstack([row(*moment) for moment in MOMENTS])
    cv2.imwrite(sys.argv[1], picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])
