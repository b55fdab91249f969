"""Post-training quantisation to 8 bits, which a CPU runs in under two thirds of the time."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from onnxruntime import quantization
from torch import nn

from gridpatrol.perception.nets.folding import fold_for_quantisation
from gridpatrol.storage.files import reporting_os_errors, write_atomically
from gridpatrol.training.onnx_files import MODEL
from gridpatrol.training.segmenters.batches import whole_frame_batch
from gridpatrol.training.segmenters.examples import Example
from gridpatrol.training.segmenters.export import write_network

MAX_FRAMES = 64


class _CalibrationReader:
    """Feeds ONNX Runtime the frames on which it measures each layer's range."""

    def __init__(self, examples: Sequence[Example], sources: Sequence[str]) -> None:
        self._examples, self._sources = iter(examples), sources

    def get_next(self) -> dict[str, np.ndarray] | None:
        if (example := next(self._examples, None)) is None:
            return None
        inputs = whole_frame_batch(example, torch.device("cpu")).inputs
        return {source: inputs[source].contiguous().numpy() for source in self._sources}


def write_quantised(
    path: Path, network: nn.Module, sources: Sequence[str], examples: Sequence[Example]
) -> None:
    """Write a network as 8-bit ONNX, with the inputs and outputs of its float export."""
    # A picture's whole range, or the darkest and brightest pixels would be clipped.
    input_ranges = {s: [{"rmin": np.float32(-2), "rmax": np.float32(2)}] for s in sources}
    with reporting_os_errors(path), tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, MODEL)
        write_network(draft.parent, fold_for_quantisation(network), sources)
        logging.disable(logging.WARNING)  # the quantiser writes its remarks to the root logger
        try:
            quantization.quant_pre_process(draft, draft, skip_symbolic_shape=True)
            quantization.quantize_static(
                draft,
                draft,
                _CalibrationReader(examples[:: len(examples) // MAX_FRAMES + 1], sources),
                per_channel=True,
                reduce_range=True,  # or sums overflow on processors without VNNI
                activation_type=quantization.QuantType.QUInt8,
                extra_options={"CalibMovingAverage": True, "TensorQuantOverrides": input_ranges},
            )
        finally:
            logging.disable(logging.NOTSET)
        write_atomically(path, draft.read_bytes())
