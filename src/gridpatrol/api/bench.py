"""`gridpatrol.benchmark`."""

import platform
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from gridpatrol.api.run import plan
from gridpatrol.bench.bridges import measure_bridges
from gridpatrol.bench.figures import Spread, TaskFigures, measure
from gridpatrol.bench.steps import Network
from gridpatrol.compute.workers import usable_cores
from gridpatrol.errors import InputError, suggestion
from gridpatrol.perception.segmenters import float_variant, load_segmenter
from gridpatrol.progress import Progress, silent
from gridpatrol.runs.episode import Case
from gridpatrol.runs.versions import installed_versions
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.storage.files import write_json
from gridpatrol.storage.folders import staged_output

FILE = "bench.json"
HEADLINES = (
    "render_vs_tinyrenderer",
    "loop_vs_plain_stack",
    "two_workers_vs_one",
    "real_time_factor",
)
PLAIN_NETWORK = "ONNX Runtime, in floating point"
MAX_ROUNDS, MAX_EPISODES = 100, 10_000


@dataclass(frozen=True)
class BenchResult:
    tasks: dict[str, TaskFigures]
    plain_network: str  # what ran the plain stack's network
    cores: int
    bridges: dict[str, Spread]  # what a step costs a controller in another process


def _plain_network(case: Case) -> Network:
    name = float_variant(case.cell.resolved["perception"])
    return load_segmenter(name, case.load_cell().task.classes)


def benchmark(
    out: str | Path,
    tasks: Sequence[str] = (),
    rounds: int = 1,
    episodes: int = 200,
    progress: Progress = silent,
    ros_python: str | Path | None = None,
) -> BenchResult:
    """Measure speed and memory on the tasks' default worlds; by default, on all of them.

    The first task gives the headline figures, and has its memory followed over `episodes`. Its
    frames are also sent to a program, and to a ROS 2 node if `ros_python` can run one.
    """
    names = list(dict.fromkeys(name.strip().lower() for name in tasks)) or list(TASKS)
    if unknown := [name for name in names if name not in TASKS]:
        raise InputError(f'--task cannot be "{unknown[0]}". {suggestion(unknown[0], TASKS)}')
    if not (1 <= rounds <= MAX_ROUNDS and 0 <= episodes <= MAX_EPISODES):
        raise InputError(
            f"--rounds runs from 1 to {MAX_ROUNDS}, and --episodes from 0 to {MAX_EPISODES:,}."
        )
    measured = dict[str, TaskFigures]()

    def announce(text: str) -> None:
        progress(len(measured), len(names), f"{names[len(measured)]}: {text}")

    with staged_output(Path(out), replacing="bench") as folder:
        bridges = measure_bridges(names[0], ros_python)
        for name in names:
            case = Case.of(plan(name).scenarios[0], 0, name, 0)
            network = _plain_network(case)
            measured[name] = measure(case, network, rounds, 0 if measured else episodes, announce)
        found, first = (
            BenchResult(measured, PLAIN_NETWORK, usable_cores(), bridges),
            measured[names[0]],
        )
        headlines = {name: first.figures[name].median for name in HEADLINES}
        headlines |= {name: spread.median for name, spread in bridges.items()}
        peak = {"worker_peak_mb": first.worker_peak_mb}
        about = {"machine": platform.machine(), "versions": installed_versions()}
        write_json(folder / FILE, {"format": 1, **headlines, **peak, **asdict(found), **about})
    return found
