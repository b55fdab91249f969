"""What a judge can tell of an episode beside its ruling: reasons, timelines and events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Reason:
    """One sentence on what went wrong. Reports write the numbers into `{value}` and `{limit}`."""

    text: str  # such as "The force rose to {value}, over the limit of {limit}."
    value: float | None = None
    limit: float | None = None
    unit: str = ""  # of both; with "%" they are shares, from 0 to 1
    time_s: float | None = None  # when it happened, if not at the end


@dataclass
class Timeline:
    """A quantity over an episode, and the limit that it must keep."""

    name: str  # such as "Clearance"
    unit: str = ""  # with "%" the values are shares, from 0 to 1
    min: float | None = None
    max: float | None = None
    times_s: list[float] = field(default_factory=list)
    values: list[float] = field(default_factory=list)

    def add(self, time_s: float, value: float) -> None:
        """Add a sample. However many there are, a run keeps the peaks and the troughs."""
        self.times_s.append(float(time_s))
        self.values.append(float(value))

    def reason(self, text: str) -> Reason:
        """Make a reason of the worst sample: the most if it breaks `max` or there is no `min`."""
        samples = [s for s in zip(self.times_s, self.values, strict=True) if not math.isnan(s[1])]
        is_over = self.max is not None and any(value > self.max for _, value in samples)
        pick, limit = (max, self.max) if is_over or self.min is None else (min, self.min)
        time_s, value = pick(samples, key=lambda sample: sample[1], default=(None, None))
        return Reason(text, value, limit, self.unit, time_s)


@dataclass(frozen=True)
class Event:
    """A moment to mark on the timeline. It went wrong if it has `faults`, which say why."""

    time_s: float
    label: str  # such as "Photograph 3 of string 2", or "Step 2: turn breaker to close"
    kind: Literal["photo", "step", "note"] = "note"
    faults: Sequence[Reason] = ()
