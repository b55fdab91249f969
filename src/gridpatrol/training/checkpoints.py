"""A training run's saved state, as safetensors."""

import json
from dataclasses import dataclass
from pathlib import Path

import yaml
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from gridpatrol.core.errors import InputError
from gridpatrol.core.files import claim_empty_folder, write_atomically
from gridpatrol.training.curves import Point
from gridpatrol.training.optimiser import Optimiser
from gridpatrol.training.recipe import Recipe

NAME = "checkpoint.safetensors"


def save_checkpoint(
    folder: Path, recipe: Recipe, network: nn.Module, optimiser: Optimiser, history: list[Point]
) -> None:
    parts = {"network": network.state_dict(), "optimiser": optimiser.state()}
    tensors = {
        f"{part}/{name}": tensor.cpu().contiguous()
        for part, state in parts.items()
        for name, tensor in state.items()
    }
    notes = {"recipe": json.dumps(recipe.resolved()), "history": json.dumps(history)}
    write_atomically(folder / NAME, save(tensors, notes))
    write_atomically(folder / "recipe.yaml", yaml.safe_dump(recipe.resolved(), sort_keys=False))


@dataclass(frozen=True)
class Checkpoint:
    history: list[Point]
    tensors: dict[str, Tensor]

    def _part(self, name: str) -> dict[str, Tensor]:
        return {
            k.removeprefix(f"{name}/"): v for k, v in self.tensors.items() if k.startswith(name)
        }

    def restore(self, network: nn.Module, optimiser: Optimiser) -> None:
        if self.tensors:
            network.load_state_dict(self._part("network"))
            optimiser.restore(self._part("optimiser"))


def open_folder(folder: Path, recipe: Recipe) -> Checkpoint:
    """The folder's checkpoint; or an empty one, if the folder is free for a new run."""
    path = folder / NAME
    if not path.exists():
        claim_empty_folder(folder)
        return Checkpoint([], {})
    try:
        with safe_open(path, "pt") as file:
            notes, names = file.metadata() or {}, file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path}: the checkpoint cannot be read: {error}.") from error
    if json.loads(notes.get("recipe", "null")) != recipe.resolved():
        raise InputError(f"{folder}: it holds training from another recipe. Choose a new folder.")
    return Checkpoint([Point(*values) for values in json.loads(notes["history"])], tensors)
