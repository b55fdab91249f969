"""A training run's folder and its saved state, as safetensors."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, optim

from gridpatrol.errors import InputError
from gridpatrol.storage.files import check_empty, write_atomically
from gridpatrol.training.recipe_files import Recipe

CHECKPOINT_FILE = "checkpoint.safetensors"
State = Mapping[str, Tensor]


@dataclass(frozen=True)
class Checkpoint:
    history: list[list[Any]]  # the rows of the learning curve
    tensors: State

    def part(self, name: str) -> dict[str, Tensor]:
        prefix = f"{name}/"
        return {k.removeprefix(prefix): v for k, v in self.tensors.items() if k.startswith(prefix)}


def optimiser_state(optimiser: optim.Optimizer) -> dict[str, Tensor]:
    return {
        f"{index}.{name}": value
        for index, values in optimiser.state_dict()["state"].items()
        for name, value in values.items()
    }


def restore_optimiser(optimiser: optim.Optimizer, tensors: State) -> None:
    saved = optimiser.state_dict()
    for key, value in tensors.items():
        index, name = key.split(".")
        saved["state"].setdefault(int(index), {})[name] = value
    optimiser.load_state_dict(saved)


class TrainingFolder:
    def __init__(self, path: Path, recipe: Recipe) -> None:
        self.path, self._recipe = path, recipe.resolved()
        self._identity = {"recipe": json.dumps(self._recipe), "files": recipe.files_digest()}

    def open(self) -> Checkpoint:
        """Load the checkpoint, or give an empty one if the folder is free for a new run."""
        path = self.path / CHECKPOINT_FILE
        if not path.exists():
            check_empty(self.path)
            return Checkpoint([], {})
        try:
            data = path.read_bytes()  # safetensors opens only paths that are UTF-8
            tensors, header = load(data), data[8 : 8 + int.from_bytes(data[:8], "little")]
            metadata = json.loads(header).get("__metadata__", {})
        except (SafetensorError, OSError) as error:
            raise InputError(f"{path}: the checkpoint cannot be read: {error}.") from error
        stored = json.loads(metadata.get("recipe", "{}"))
        current = json.loads(self._identity["recipe"])
        if keys := sorted(key for key in stored | current if stored.get(key) != current.get(key)):
            raise InputError(
                f"{self.path}: it holds training from another recipe, which differs in: "
                f"{', '.join(keys)}. To resume that, train {self.path / 'recipe.yaml'} with the "
                "release that began it. Otherwise choose a new folder."
            )
        if metadata.get("files") != self._identity["files"]:
            raise InputError(
                f"{self.path}: it holds training from files that have since changed. "
                "Choose a new folder."
            )
        return Checkpoint(json.loads(metadata["history"]), tensors)

    def save(self, history: Sequence[Sequence[Any]], parts: Mapping[str, State]) -> None:
        tensors = {
            f"{part}/{name}": tensor.cpu().contiguous()
            for part, state in parts.items()
            for name, tensor in state.items()
        }
        metadata = self._identity | {"history": json.dumps(history)}
        write_atomically(self.path / CHECKPOINT_FILE, save(tensors, metadata))
        write_atomically(self.path / "recipe.yaml", yaml.safe_dump(self._recipe, sort_keys=False))
