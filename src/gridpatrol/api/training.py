"""`gridpatrol.train`."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gridpatrol.core.errors import InputError
from gridpatrol.core.progress import Progress, silent
from gridpatrol.scenarios.suites import as_overrides
from gridpatrol.training.curves import Point
from gridpatrol.training.recipe import read_recipe


def train(
    recipe: str | Path,
    out: str | Path,
    settings: Mapping[str, Any] | None = None,
    device: str = "cpu",
    progress: Progress = silent,
) -> list[Point]:
    """Train from a recipe, or go on from the folder's checkpoint. Gives the learning curve."""
    checked = read_recipe(recipe, as_overrides(settings))
    if missing := [name for name in ("torch", "onnxscript", "safetensors") if not find_spec(name)]:
        raise InputError(
            f"training needs {missing[0]}. In the checkout, run: pip install '.[train]'"
        )
    from gridpatrol.training.segmenter import train_segmenter

    try:
        return train_segmenter(checked, Path(out), device, progress)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note("The same command resumes from the last checkpoint.")
        raise
