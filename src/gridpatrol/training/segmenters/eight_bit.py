"""A network in 8-bit integers, which a CPU runs in under two thirds of the time."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from onnxruntime import quantization
from torch import nn

from gridpatrol.perception.nets.folding import folded
from gridpatrol.storage.files import reporting_os_errors, write_atomically
from gridpatrol.training.onnx_files import MODEL
from gridpatrol.training.segmenters.batches import plain_batch
from gridpatrol.training.segmenters.examples import Example
from gridpatrol.training.segmenters.export import write_network

MAX_FRAMES = 64


class _Frames:
    """What each layer's range is measured on."""

    def __init__(self, examples: Sequence[Example], sources: Sequence[str]) -> None:
        self._examples, self._sources = iter(examples), sources

    def get_next(self) -> dict[str, np.ndarray] | None:
        if (example := next(self._examples, None)) is None:
            return None
        inputs = plain_batch(example, torch.device("cpu")).inputs
        return {source: inputs[source].contiguous().numpy() for source in self._sources}


def write_eight_bit(
    path: Path, network: nn.Module, sources: Sequence[str], examples: Sequence[Example]
) -> None:
    """It takes and gives what the network's own file does."""
    # A picture's whole range, or the darkest and brightest pixels would be clipped.
    whole = {source: [{"rmin": np.float32(-2), "rmax": np.float32(2)}] for source in sources}
    with reporting_os_errors(path), tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, MODEL)
        write_network(draft.parent, folded(network), sources)
        logging.disable(logging.WARNING)  # the quantiser writes its remarks to the root logger
        try:
            quantization.quant_pre_process(draft, draft, skip_symbolic_shape=True)
            quantization.quantize_static(
                draft,
                draft,
                _Frames(examples[:: len(examples) // MAX_FRAMES + 1], sources),
                per_channel=True,
                reduce_range=True,  # or sums overflow on processors without VNNI
                activation_type=quantization.QuantType.QUInt8,
                extra_options={"CalibMovingAverage": True, "TensorQuantOverrides": whole},
            )
        finally:
            logging.disable(logging.NOTSET)
        write_atomically(path, draft.read_bytes())
