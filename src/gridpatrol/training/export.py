"""A trained network as an ONNX file and its model card."""

import copy
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
import yaml
from torch import nn

from gridpatrol.core.classes import ClassSet
from gridpatrol.core.files import write_atomically
from gridpatrol.perception.models.inputs import CHANNELS
from gridpatrol.perception.nets.blocks import STRIDE_PX
from gridpatrol.training.batches import INPUTS


def export(network: nn.Module, sources: Sequence[str], classes: ClassSet, folder: Path) -> None:
    inputs = {source: INPUTS[source] for source in sources}
    plain = copy.deepcopy(network).to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    examples = tuple(torch.zeros(1, CHANNELS[feed.source], 256, 320) for feed in inputs.values())
    size = {2: STRIDE_PX * torch.export.Dim("rows"), 3: STRIDE_PX * torch.export.Dim("columns")}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            plain,
            examples,
            input_names=list(inputs),
            output_names=["logits"],
            dynamic_shapes=[size] * len(examples),
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of the machine that trained it
    write_atomically(folder / "model.onnx", model.SerializeToString())
    card = {
        "format": 1,
        "model": "model.onnx",
        "inputs": {k: f.model_dump(mode="json", exclude_defaults=True) for k, f in inputs.items()},
        "pad_to_multiple_px": STRIDE_PX,
        "output": "logits",
        "classes": list(classes.names),
    }
    text = yaml.safe_dump(card, sort_keys=False, default_flow_style=None)
    write_atomically(folder / "model.yaml", text)
