"""A torch module as an ONNX file and its card."""

import logging
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
import yaml
from onnxscript import optimizer
from torch import Tensor, nn

from gridpatrol.storage.files import write_atomically

MODEL, CARD = "model.onnx", "model.yaml"


def write_onnx(
    folder: Path, module: nn.Module, examples: Mapping[str, Tensor], output: str, sizes: Any
) -> None:
    """Export a module. Weights stay named and unmerged, so that training can start from them.

    ONNX Runtime merges them as it loads. `sizes` names the inputs' axes that may vary.
    """
    shapes = torch.export.ShapesCollection()
    for example in examples.values():
        shapes[example] = sizes
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            tuple(examples.values()),
            input_names=list(examples),
            output_names=[output],
            dynamic_shapes=shapes.dynamic_shapes(module, tuple(examples.values())),
            optimize=False,
            verbose=False,
        )
    assert program is not None
    optimizer.inline(program.model)
    optimizer.fold_constants(program.model)
    optimizer.remove_unused_nodes(program.model)
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of the machine that trained it
    write_atomically(folder / MODEL, model.SerializeToString())


def write_card(folder: Path, card: Mapping[str, Any], name: str = CARD) -> None:
    text = yaml.safe_dump(
        {"format": 1, **card},
        sort_keys=False,
        default_flow_style=None if "inputs" in card else False,
        allow_unicode=True,
    )
    write_atomically(folder / name, text)
