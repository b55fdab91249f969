"""Pretrained weights to start from: ImageNet's, or those of a model that gridpatrol trained."""

from pathlib import Path

import onnx
import torch
from safetensors import SafetensorError
from safetensors.torch import load
from torch import Tensor, nn

from gridpatrol.errors import InputError
from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.perception.models.model import Model
from gridpatrol.perception.nets.resnet import ResNet50
from gridpatrol.perception.segmenters import find_card, float_variant
from gridpatrol.training.segmenters.recipe import HUB_PREFIX


def _download(repository: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(repository, "model.safetensors")
    except Exception as error:  # its own errors, and its HTTP library's
        raise InputError(
            f'"imagenet_weights": {repository} could not be fetched from Hugging Face: '
            f"{str(error).strip().splitlines()[0]} A safetensors file's path will do instead."
        ) from error


def load_imagenet(network: nn.Module, name: str) -> None:
    path = _download(name.removeprefix(HUB_PREFIX)) if name.startswith(HUB_PREFIX) else name
    try:
        weights = load(Path(path).read_bytes())
        for encoder in network.modules():
            if isinstance(encoder, ResNet50):
                encoder.load_imagenet(weights)
    except (SafetensorError, OSError, KeyError, RuntimeError) as error:
        raise InputError(
            f"{name}: expected ResNet-50's weights as safetensors, under timm's names: "
            f"{str(error).splitlines()[0]}"
        ) from error


def _copy_class_rows(
    target: Tensor, source: Tensor, classes: ClassSet, names: tuple[str, ...]
) -> None:
    """Copy a classifier's rows by class name. `names` are the classes of `source`."""
    rows = target.unflatten(0, (len(classes.names), -1))
    source_rows = source.unflatten(0, (len(names), -1))
    for index, name in enumerate(classes.names):
        if name in names and rows.shape[1:] == source_rows.shape[1:]:
            rows[index] = source_rows[names.index(name)]


@torch.no_grad()
def load_pretrained(network: nn.Module, classes: ClassSet, name: str) -> None:
    """Copy a model's weights into the layers of the same name and shape, and leave the rest."""
    card = find_card(float_variant(name))
    if card is None or Path(card.settings.model).suffix.lower() != ".onnx":
        raise InputError(f'"start_from": {name} has no ONNX weights.')
    Model(card)  # refuses a damaged file
    given = {
        tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in onnx.load(card.settings.model).graph.initializer
    }
    state, copied = network.state_dict(), 0
    for key in state.keys() & given.keys():
        if key.startswith("classifier."):
            _copy_class_rows(state[key], given[key], classes, card.settings.classes)
        elif state[key].shape == given[key].shape:
            copied += state[key].copy_(given[key]).numel()
    if copied < sum(tensor.numel() for tensor in state.values()) / 2:
        raise InputError(
            f'"start_from": {name} does not fit this "network". It must be a model that '
            "gridpatrol trained, of the same kind and widths, and not in 8 bits."
        )
