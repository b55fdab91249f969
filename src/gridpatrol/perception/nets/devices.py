"""Running torch modules where the user asks."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

from gridpatrol.errors import InputError


def find_device(name: str) -> torch.device:
    try:
        device = torch.device(name.lower())
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"torch cannot use this device: {str(error).splitlines()[0]}") from error
    return device


def half_precision(device: torch.device) -> torch.dtype | None:
    """Choose the type for mixed precision, or None where it would be emulated, and so slower."""
    if device.type == "cuda":
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if has_bfloat16 else torch.float16
    is_fast = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if is_fast else None


def wrap_for_numpy(module: nn.Module, device_name: str) -> Callable[..., Any]:
    """Wrap a module, in evaluation mode on a device, as a function of numpy arrays."""
    device = find_device(device_name)
    module.to(device).eval()

    @torch.no_grad()
    def run(*arrays: np.ndarray) -> Any:
        return module(*(torch.from_numpy(array).to(device) for array in arrays))

    return run
