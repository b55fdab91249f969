"""A training run's saved state, as safetensors."""

import json
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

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


def resume(folder: Path, recipe: Recipe, network: nn.Module, optimiser: Optimiser) -> list[Point]:
    """Load the folder's checkpoint and give its history, or claim the folder for a new run."""
    path = folder / NAME
    if not path.exists():
        claim_empty_folder(folder)
        return []
    try:
        with safe_open(path, "pt") as file:
            notes, names = file.metadata() or {}, file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path}: the checkpoint cannot be read: {error}.") from error
    if json.loads(notes.get("recipe", "null")) != recipe.resolved():
        raise InputError(f"{folder}: it holds training from another recipe. Choose a new folder.")
    states: dict[str, dict] = {"network": {}, "optimiser": {}}
    for key, tensor in tensors.items():
        part, name = key.split("/")
        states[part][name] = tensor
    network.load_state_dict(states["network"])
    optimiser.restore(states["optimiser"])
    return [Point(*values) for values in json.loads(notes["history"])]
