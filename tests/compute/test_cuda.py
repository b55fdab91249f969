"""The CUDA path. Without a GPU, its kernels are compiled and its launchers are simulated."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest

from gridpatrol.compute.devices import CPU, Cpu, find_device
from gridpatrol.errors import InputError
from gridpatrol.sim.render import environment

pytest.importorskip("numba_cuda", reason="the gpu extra is not installed")
from numba import cuda

from gridpatrol.compute import cuda as on_cuda

WORLDS = Path(__file__).with_name("tiny_worlds.py")
pictures = runpy.run_path(str(WORLDS))["pictures"]


@pytest.mark.slow
def test_every_kernel_compiles_to_ptx_in_single_precision(monkeypatch):
    launches = {
        (on_cuda.over_items, on_cuda.fill_item): ((1, 1), (np.zeros(1, "f4"), np.float32(0)))
    }

    class Recorder(Cpu):
        def run_pixels(self, function, shape, *arguments):
            launches[on_cuda.over_pixels, function] = shape, arguments
            super().run_pixels(function, shape, *arguments)

        def run_items(self, function, shape, *arguments):
            launches[on_cuda.over_items, function] = shape, arguments
            super().run_items(function, shape, *arguments)

    pictures(Recorder())
    sources = Path(environment.__file__).parents[1].rglob("*.py")
    launched = r"run_(?:pixels|items)\(\s*(\w+)"
    names = {name for path in sources for name in re.findall(launched, path.read_text())}
    assert names | {"fill_item"} == {function.__name__ for _, function in launches}
    hopper = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: hopper)
    for (loop, function), given in launches.items():
        kernel, signature = (
            on_cuda.launcher(loop, function).py_func,
            tuple(map(numba.typeof, given)),
        )
        ptx = cuda.compile_ptx(kernel, signature, cc=(9, 0), fastmath=True)[0]
        assert ".entry" in ptx or ".func" in ptx
        assert not re.search(r"(add|mul|div|fma|sqrt)\S*\.f64", ptx), function.__name__


@pytest.mark.slow
@pytest.mark.parametrize("is_simulated", [True, False], ids=["simulator", "gpu"])
def test_cuda_draws_what_the_cpu_does(tmp_path, monkeypatch, is_simulated):
    if not (is_simulated or cuda.is_available()):
        pytest.skip("there is no GPU")
    monkeypatch.setattr(environment, "SUN_MAP_PX", 64)
    variables = os.environ | {"NUMBA_ENABLE_CUDASIM": str(int(is_simulated))}
    subprocess.run([sys.executable, WORLDS, "cuda", tmp_path / "a.npz"], env=variables, check=True)
    found, expected = np.load(tmp_path / "a.npz"), pictures(CPU)
    assert set(np.unique(expected["labels"])) == {0, 1, 2, 3}
    tolerances = {"rgb": 2, "thermal": 2, "thermal_raw": 3, "depth_m": 0.01, "lean_depth_m": 0.01}
    for name, planes in expected.items():
        errors = np.abs(found[name].astype(float) - planes)
        assert planes.any() and np.mean(errors <= tolerances.get(name, 0)) > 0.99, name


@pytest.mark.parametrize("name", ["cuda:99", "gpu", "cuda:x"])
def test_a_device_that_is_absent_is_an_error(cli, name):
    with pytest.raises(InputError, match=r"no CUDA GPU|the device is cpu"):
        find_device(name)
    assert cli("dataset", "knob-turn", "--out", "frames", "--device", name).exit_code == 2
    assert not Path("frames").exists()
