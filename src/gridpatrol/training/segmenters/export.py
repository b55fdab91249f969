"""A trained network as an ONNX file and its model card."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import nn

from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.perception.models.inputs import CHANNELS
from gridpatrol.perception.nets.blocks import STRIDE_PX
from gridpatrol.training.onnx_files import MODEL, write_onnx
from gridpatrol.training.segmenters.batches import INPUTS


def write_network(folder: Path, network: nn.Module, sources: Sequence[str]) -> None:
    examples = {source: torch.zeros(1, CHANNELS[source], 256, 320) for source in sources}
    size = {2: STRIDE_PX * torch.export.Dim("rows"), 3: STRIDE_PX * torch.export.Dim("columns")}
    write_onnx(folder, network, examples, "logits", size)


def network_card(
    sources: Sequence[str], needs_thermal: bool, classes: ClassSet, working_size_px: int
) -> dict[str, object]:
    inputs = {s: INPUTS[s].model_dump(mode="json", exclude_defaults=True) for s in sources}
    if "thermal" in inputs and not needs_thermal:
        inputs["thermal"]["optional"] = True
    return {
        "model": MODEL,
        "inputs": inputs,
        "working_size_px": working_size_px,
        "pad_to_multiple_px": STRIDE_PX,
        "output": "logits",
        "classes": list(classes.names),
    }
