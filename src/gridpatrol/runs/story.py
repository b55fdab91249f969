"""An episode's story as it is stored: what its judge told, and what it looked like."""

import math
from dataclasses import asdict, replace

import numpy as np
from pydantic import BaseModel, Field

from gridpatrol.interfaces.episode import Outcome
from gridpatrol.interfaces.story import Event, Reason, Timeline

MAX_SAMPLES = 120  # of a timeline


def _thinned(timeline: Timeline) -> Timeline:
    """Keep a timeline's ends, and the least and the most of each stretch of it."""
    samples = np.array([timeline.times_s, timeline.values], float)
    samples = samples[:, np.isfinite(samples).all(axis=0)]
    if (count := samples.shape[1]) > MAX_SAMPLES:
        stretches = np.array_split(np.arange(count), MAX_SAMPLES // 2 - 1)
        kept = [s[pick(samples[1, s])] for s in stretches for pick in (np.argmin, np.argmax)]
        samples = samples[:, np.unique([0, *kept, count - 1])]
    times_s, values = samples.round(6).tolist()
    low, high = (v if v is None or math.isfinite(v) else None for v in (timeline.min, timeline.max))
    return replace(timeline, min=low, max=high, times_s=times_s, values=values)


class Story(BaseModel):
    reason: Reason | None = None
    timelines: list[Timeline] = []
    events: list[Event] = []

    @classmethod
    def of(cls, outcome: Outcome) -> "Story":
        """Check what a judge told, and turn its numbers into plain ones."""
        told = {
            "reason": outcome.reason and asdict(outcome.reason),
            "timelines": [asdict(_thinned(timeline)) for timeline in outcome.timelines],
            "events": list(map(asdict, outcome.events)),
        }
        return cls.model_validate(told)


class Frames(BaseModel):
    """Two pictures in `frames/`, each with a row for every moment.

    NAME.jpg holds the two cameras side by side, and NAME.png the prediction and the truth.
    """

    name: str = Field(pattern=r"^[\w-]+$")  # the episode's, and a checksum
    times_s: list[float]
    mask_ages_s: list[float]
    size_px: tuple[int, int]  # of one panel
    second_camera: str

    @property
    def files(self) -> list[str]:
        return [f"{self.name}.jpg", f"{self.name}.png"]


class Evidence(BaseModel):
    """What an episode looked like."""

    path_m: list[tuple[float, float]]  # from above
    times_s: list[float] = []  # of the path's points
    outline_m: list[tuple[float, float, float, float]]  # lines of the surroundings, likewise
    moment_m: tuple[float, float]  # where it went wrong, or else ended
    moment_s: float | None = None
    frames: Frames | None = None
    frames_jpeg: str | None = None  # release 0.1.0's frames: one captioned picture, in base64
