"""`gridpatrol.benchmark`."""

import platform
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path

from gridpatrol.api.run import plan
from gridpatrol.api.train import TRAINING_PACKAGES
from gridpatrol.bench.figures import TaskFigures, measure
from gridpatrol.bench.steps import Network
from gridpatrol.compute.workers import usable_cores
from gridpatrol.errors import InputError, suggestion
from gridpatrol.perception.segmenters import in_floats, load_segmenter
from gridpatrol.progress import Progress, silent
from gridpatrol.runs.episode import Case
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.storage.files import write_json
from gridpatrol.storage.folders import filling

FILE = "bench.json"
HEADLINES = (
    "render_vs_tinyrenderer",
    "loop_vs_plain_stack",
    "two_workers_vs_one",
    "real_time_factor",
)
MAX_ROUNDS, MAX_EPISODES = 100, 10_000


@dataclass(frozen=True)
class Bench:
    tasks: dict[str, TaskFigures]
    plain_network: str  # what ran the plain stack's network
    cores: int


def _plain_network(case: Case, has_torch: bool) -> Network:
    name = case.cell.resolved["perception"]
    if not has_torch:
        return load_segmenter(in_floats(name), case.assembled().task.classes)
    from gridpatrol.training.segmenters.eager import eager_network

    return eager_network(name)


def benchmark(
    out: str | Path,
    tasks: Sequence[str] = (),
    rounds: int = 1,
    episodes: int = 200,
    progress: Progress = silent,
) -> Bench:
    """Measure speed and memory on the tasks' default worlds; by default, on all of them.

    The first task gives the headline figures, and has its memory followed over `episodes`.
    """
    names = list(dict.fromkeys(name.strip().lower() for name in tasks)) or list(TASKS)
    if unknown := [name for name in names if name not in TASKS]:
        raise InputError(f'--task cannot be "{unknown[0]}". {suggestion(unknown[0], TASKS)}')
    if not (1 <= rounds <= MAX_ROUNDS and 0 <= episodes <= MAX_EPISODES):
        raise InputError(
            f"--rounds runs from 1 to {MAX_ROUNDS}, and --episodes from 0 to {MAX_EPISODES:,}."
        )
    with filling(Path(out), replacing="bench") as folder:
        return _measure_into(folder / FILE, names, rounds, episodes, progress)


def _measure_into(
    path: Path, names: list[str], rounds: int, episodes: int, progress: Progress
) -> Bench:
    has_torch, measured = all(map(find_spec, TRAINING_PACKAGES)), dict[str, TaskFigures]()

    def say(text: str) -> None:
        progress(len(measured), len(names), f"{names[len(measured)]}: {text}")

    for name in names:
        manifest = plan(name)
        case = Case.of(manifest.scenarios[0], 0, name, 0)
        network = _plain_network(case, has_torch)
        measured[name] = measure(case, network, rounds, episodes * (not measured), say)
    found = Bench(
        measured,
        "eager torch" if has_torch else "ONNX Runtime, since torch is absent",
        usable_cores(),
    )
    first = measured[names[0]]
    headlines = {name: first.figures[name].median for name in HEADLINES}
    about = {"machine": platform.machine(), "versions": manifest.versions}
    write_json(
        path,
        {
            "format": 1,
            **headlines,
            "worker_peak_mb": first.worker_peak_mb,
            **asdict(found),
            **about,
        },
    )
    return found
