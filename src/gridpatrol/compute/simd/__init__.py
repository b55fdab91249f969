"""Vectors of eight lanes as numba types, with which a CPU runs the device functions of `lanes`.

numba does not vectorise loops that branch and gather, as shading does. So the operators, and the
primitives of `lanes`, are given here for whole vectors, in LLVM's own vector instructions.
"""

from gridpatrol.compute.simd import arithmetic as arithmetic  # importing it teaches numba
from gridpatrol.compute.simd.primitives import ALWAYS, FOR_VECTORS, by_arguments
from gridpatrol.compute.simd.vectors import WIDTH

__all__ = ["ALWAYS", "FOR_VECTORS", "WIDTH", "by_arguments"]
