"""`gridpatrol.train`."""

from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gridpatrol.errors import InputError, resumable
from gridpatrol.progress import Progress, silent
from gridpatrol.scenarios.suites import as_overrides
from gridpatrol.storage.folders import locked
from gridpatrol.training.policies.recipe import PolicyRecipe, is_policy_recipe, read_policy_recipe
from gridpatrol.training.recipe_files import recipe_document
from gridpatrol.training.segmenters.recipe import read_segmenter_recipe

TRAINING_PACKAGES = "torch", "onnxscript", "safetensors"


def train(
    recipe: str | Path,
    out: str | Path,
    settings: Mapping[str, Any] | None = None,
    device: str = "cpu",
    progress: Progress = silent,
    note: Callable[[str], None] = lambda text: None,
) -> Sequence[Any]:
    """Train from a recipe, or go on from the folder's checkpoint. Return the learning curve.

    `note` is told of the files in a frame folder that are passed over.
    """
    overrides = as_overrides(settings)
    document = recipe_document(recipe, overrides)
    is_policy = is_policy_recipe(document)
    checked = (
        read_policy_recipe(document) if is_policy else read_segmenter_recipe(document, overrides)
    )
    needed = (*TRAINING_PACKAGES, "stable_baselines3") if is_policy else TRAINING_PACKAGES
    if missing := [name for name in needed if not find_spec(name)]:
        raise InputError(
            f"training needs {missing[0]}. In the checkout, run: pip install '.[train]'"
        )
    from gridpatrol.perception.nets.devices import find_device

    try:
        place = find_device(device)
    except InputError as error:
        raise InputError(f"--device {device}: {error}") from error
    with locked(Path(out)), resumable("The same command resumes from the last checkpoint."):
        if isinstance(checked, PolicyRecipe):
            from gridpatrol.training.policies.trainer import train_policy

            return train_policy(checked, Path(out), place, progress)
        from gridpatrol.training.segmenters.trainer import train_segmenter

        for line in getattr(checked.frames, "notes", []):
            note(line)
        return train_segmenter(checked, Path(out), place, progress)
