"""A shipped network in eager torch, as a plain stack would run it."""

from collections.abc import Callable

import torch

from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.models.model import Model
from gridpatrol.perception.segmenters import find_card
from gridpatrol.training.recipe_files import recipe_document
from gridpatrol.training.segmenters.pretrained import load_pretrained
from gridpatrol.training.segmenters.recipe import read_segmenter_recipe
from gridpatrol.training.segmenters.trainer import build_network


def eager_network(name: str) -> Callable[[Frame], object]:
    """Load a shipped network as a torch segmenter, channels last, which is the faster layout."""
    recipe, card = read_segmenter_recipe(recipe_document(f"recipe:{name}", {}), {}), find_card(name)
    assert card is not None
    network, model = build_network(recipe), Model(card)
    load_pretrained(network, recipe.frames.classes, name)
    network.eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def segment(frame: Frame) -> object:
        pictures = map(torch.from_numpy, model.tensors(frame).values())
        logits = network(*(p.contiguous(memory_format=torch.channels_last) for p in pictures))
        return logits.argmax(dim=1).numpy()

    return segment
