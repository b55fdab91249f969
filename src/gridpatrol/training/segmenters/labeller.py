"""A shipped network in torch, from 8-bit pictures to labels, as a GPU runs it in batches."""

import numpy as np
import torch
from torch import Tensor, nn

from gridpatrol.perception.nets.devices import half_precision
from gridpatrol.perception.segmenters import find_card
from gridpatrol.training.recipe_files import recipe_document
from gridpatrol.training.segmenters.pretrained import load_pretrained
from gridpatrol.training.segmenters.recipe import read_segmenter_recipe
from gridpatrol.training.segmenters.trainer import build_network


class Labeller(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        recipe, card = (
            read_segmenter_recipe(recipe_document(f"recipe:{name}", {}), {}),
            find_card(name),
        )
        assert card is not None
        self.network = build_network(recipe)
        load_pretrained(self.network, recipe.frames.classes, name)
        self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._norms = [(feed.mean[0], feed.std[0]) for feed in card.settings.inputs.values()]

    def forward(self, *pictures: Tensor) -> np.ndarray:
        device = pictures[0].device
        inputs = (
            ((picture / 255 - mean) / std).contiguous(memory_format=torch.channels_last)
            for picture, (mean, std) in zip(pictures, self._norms, strict=True)
        )
        with torch.autocast(device.type, half_precision(device), enabled=device.type == "cuda"):
            labels = self.network(*inputs).argmax(dim=1)
        return labels.to(torch.uint8).cpu().numpy()
