"""Eight lanes at once give what numpy gives."""

import math

import numpy as np

from gridpatrol.compute.devices import CPU
from gridpatrol.compute.lanes import floor, load2, load12, load_clamped, to_int, where


def _mixed(view, y, x, values, table, out):
    value = load_clamped(values, x - 1)
    index = to_int(floor(abs(value)))
    first, second = load2(table, index, 1)
    out[x] = where(value < 0, math.sqrt(first), -second) + load12(table, index, 0)[2][3]


def test_arithmetic_gathers_and_a_ragged_row_agree_with_numpy():
    rng = np.random.default_rng(0)
    values, table = rng.uniform(-9, 9, 21).astype(np.float32), rng.random(32, np.float32)
    out = np.zeros(21, np.float32)
    CPU.run_pixels(_mixed, (1, 1, 21), values, table, out)
    shifted = np.append(values[0], values[:-1])
    index = np.abs(shifted).astype(int)
    chosen = np.where(shifted < 0, np.sqrt(table[index + 1]), -table[index + 2])
    np.testing.assert_allclose(out, chosen + table[index + 11], atol=1e-5)
