"""A segmenter whose network runs on a server, in batches with other workers' frames."""

import sys
from collections.abc import Callable, Container, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from gridpatrol.compute.batching import CLIENT
from gridpatrol.config.global_random import seeded_globals
from gridpatrol.config.user_code import is_factory, make
from gridpatrol.perception.models.cards import SHIPPED_FOLDER, Card, read_card
from gridpatrol.perception.models.model import Model
from gridpatrol.perception.models.onnx_model import OnnxModel
from gridpatrol.perception.models.python_model import name_outputs

Arrays = dict[str, np.ndarray]
Run = Callable[[Arrays], Arrays]
# A batch is always padded to its size, since a GPU's arithmetic changes with that.
SHIPPED_BATCH, USERS_BATCH = 32, 8
SHIPPED_FACTORY = "gridpatrol.training.segmenters.labeller:Labeller"


def _is_shipped(card: Card) -> bool:
    return card.path.resolve().parent == SHIPPED_FOLDER.resolve()


def served_card(card: Card) -> Card:
    """A shipped network is served in torch, from bytes to labels, which are far less to send."""
    if not _is_shipped(card):
        return card
    as_bytes = {"dtype": "uint8", "mean": (0.0,), "std": (1.0,)}
    changes = {
        "model": SHIPPED_FACTORY,
        "args": {"name": card.path.stem.removesuffix("-float")},
        "inputs": {k: feed.model_copy(update=as_bytes) for k, feed in card.settings.inputs.items()},
        "output": "labels",
    }
    return replace(card, settings=card.settings.model_copy(update=changes))


def _load(card: Card, device: str) -> Run | None:
    """Load an ONNX file or a torch module on the device. Give None for any other model."""
    settings = card.settings.model_copy(update={"device": device})
    if not is_factory(settings.model):
        return OnnxModel(replace(card, settings=settings))
    with seeded_globals():
        made = make(settings.model, settings.args, "args", {"__call__": ()})
    if "torch" not in sys.modules or not isinstance(made, sys.modules["torch"].nn.Module):
        return None
    from gridpatrol.perception.nets.devices import wrap_for_numpy

    sys.modules["torch"].backends.cudnn.deterministic = True
    module = wrap_for_numpy(made, device)
    return lambda tensors: name_outputs(module(*tensors.values()))


def _are_alike(first: Arrays, second: Arrays) -> bool:
    """Compare outputs, but for rounding, which can also flip a few labels."""

    def is_alike(a: np.ndarray, b: np.ndarray) -> bool:
        return a.shape == b.shape and (~np.isclose(a, b, 1e-2, 1e-2, True)).sum() <= a.size / 1000

    return first.keys() == second.keys() and all(is_alike(first[k], second[k]) for k in first)


def _run_padded(run: Run, frames: list[Arrays], size: int) -> list[Arrays]:
    if size == 1:
        return [run(frames[0])]
    padded = frames + frames[:1] * (size - len(frames))
    outputs = run({name: np.concatenate([frame[name] for frame in padded]) for name in frames[0]})
    return [{k: found[row : row + 1] for k, found in outputs.items()} for row in range(len(frames))]


def batch_size(run: Run, like: Arrays, has_batch_axis: bool) -> int:
    """Try a user's model on noise, and say how many frames it can take without mixing them.

    That is 0 if it remembers earlier frames, since episodes then cannot share it at all.
    """
    rng = np.random.default_rng(0)

    def noise(level: float) -> Arrays:
        return {
            k: (level * (80 if t.dtype.kind == "u" else 1) * rng.random(t.shape)).astype(t.dtype)
            for k, t in like.items()
        }

    dim, bright = noise(1), noise(3)
    alone = [{k: found.copy() for k, found in run(frame).items()} for frame in (dim, bright, dim)]
    if not all(np.array_equal(alone[0][k], alone[2].get(k, ()), True) for k in alone[0]):
        return 0
    try:
        together = _run_padded(run, [dim, bright], USERS_BATCH) if has_batch_axis else []
    except Exception:  # of whatever kind a model raises that takes one frame at a time
        return 1
    return USERS_BATCH if together and all(map(_are_alike, alone, together)) else 1


class ModelService:
    """The one copy of a card's model. It answers None if each worker must run its own."""

    def __init__(self, device: str, card_path: Path) -> None:
        self._card = served_card(read_card(card_path))
        self._run, self._sizes = _load(self._card, device), dict[str, int]()

    def forget(self, caller: int) -> None:
        pass

    def _size_for(self, shapes: str, like: Arrays) -> int:
        if self._run is None or _is_shipped(self._card):
            return SHIPPED_BATCH if self._run else 0
        if shapes not in self._sizes:
            has_axis = all(feed.layout[0] == "n" for feed in self._card.settings.inputs.values())
            self._sizes[shapes] = batch_size(self._run, like, has_axis)
        return self._sizes[shapes]

    def answer(self, requests: Mapping[int, Arrays]) -> dict[int, Arrays | None]:
        replies: dict[int, Arrays | None] = dict.fromkeys(requests)
        by_shapes: dict[str, list[int]] = {}
        for caller, tensors in requests.items():
            by_shapes.setdefault(str([t.shape for t in tensors.values()]), []).append(caller)
        for shapes, callers in by_shapes.items():
            size = self._size_for(shapes, requests[callers[0]])
            for first in range(0, len(callers), size) if self._run and size else ():
                chosen = callers[first : first + size]
                outputs = _run_padded(self._run, [requests[c] for c in chosen], size)  # type: ignore[arg-type]
                replies.update(zip(chosen, outputs, strict=True))
        return replies


class ServedModel(Model):
    """Prepares its tensors and reads its outputs here, and has the server run the network."""

    def __init__(self, card: Card, unused: Container[str] = ()) -> None:
        self._is_served = True
        super().__init__(served_card(card), unused)

    @cached_property
    def _own_copy(self) -> Run:
        return super()._load()

    def _load(self) -> Run:
        return self._ask

    def _ask(self, tensors: Arrays) -> Arrays:
        client = CLIENT.get() if self._is_served else None
        if client and (outputs := client.ask(ModelService, self.card.path, tensors)):
            return outputs
        self._is_served = False
        return self._own_copy(tensors)
