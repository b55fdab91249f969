"""`gridpatrol.record`: a controller's episodes as a Minari dataset."""

import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from gridpatrol.api.run import check_machines
from gridpatrol.compute.pool import run_jobs
from gridpatrol.config.global_random import seeded_globals
from gridpatrol.config.seeds import Seed
from gridpatrol.config.user_code import fault_text
from gridpatrol.errors import InputError, WorkerLostError
from gridpatrol.progress import Progress, silent
from gridpatrol.runs.planning import plan_run
from gridpatrol.scenarios.assembly import assemble_controller, parse_split
from gridpatrol.scenarios.gym_envs import make_env
from gridpatrol.scenarios.scenario import Cell
from gridpatrol.scenarios.suites import as_overrides, only_cell, read_one_scenario
from gridpatrol.scenarios.tasks import register_task
from gridpatrol.scenarios.wrappers.pixels import PixelEnv
from gridpatrol.storage.files import reporting_os_errors
from gridpatrol.storage.folders import staged_output

INFO_KEYS = "is_success", "violation"


class Recording(NamedTuple):
    path: Path  # that `minari.MinariDataset` opens
    episodes: int
    successes: int
    steps: int
    errors: dict[int, str]  # by seed: why each episode that is left out came to no end


class _Episode(NamedTuple):
    columns: dict[str, Any]  # the fields of Minari's `EpisodeBuffer`
    cause: str  # of its failure; empty for a success


def _play(cell: Cell, arguments: dict[str, Any], number: int) -> _Episode:
    seed = Seed(number, arguments["split"])
    with ExitStack() as stack:
        stack.enter_context(seeded_globals())(seed.own("global generators"))
        controller = assemble_controller(cell.task, cell.template.draw(seed))
        stack.callback(getattr(controller, "close", lambda: None))
        env: Any = stack.enter_context(make_env(**arguments))
        (seen, info), is_pixels = env.reset(seed=number), isinstance(env, PixelEnv)
        controller.reset(info["briefing"], seed.own("controller"))
        observations, infos, rows, is_over = [seen], [dict.fromkeys(INFO_KEYS, False)], [], False
        while not is_over:
            given = np.asarray(
                controller.act(env.whole_observation if is_pixels else deepcopy(seen))
            )
            action = (env.compact.compress(given) if is_pixels else given).astype(np.float32)
            seen, reward, terminated, truncated, info = env.step(action)
            # A policy's action cannot give up, and what would follow is not the controller's.
            truncated |= is_pixels and not terminated and env.compact.is_giving_up(given)
            stored = np.pad(action.clip(-1, 1), (0, env.action_space.shape[0] - len(action)))
            rows.append((stored, reward, terminated, truncated))
            observations.append(seen)
            infos.append({key: bool(info.get(key)) for key in INFO_KEYS})
            is_over = terminated or truncated
    names = "actions", "rewards", "terminations", "truncations"
    columns: dict[str, Any] = dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))
    for name, dicts in (("observations", observations), ("infos", infos)):
        columns[name] = {key: np.array([each[key] for each in dicts]) for key in dicts[0]}
    outcome = info.get("outcome")
    return _Episode(columns, (outcome.cause or "") if outcome else "declined")


def _try_to_play(cell: Cell, arguments: dict[str, Any], number: int) -> tuple[int, _Episode | str]:
    try:
        return number, _play(cell, arguments, number)
    except (Exception, SystemExit) as error:
        return number, fault_text(error)


def _play_all(
    cell: Cell, arguments: dict[str, Any], seeds: range, workers: int | None
) -> Iterator[tuple[int, _Episode | str]]:
    """Give each seed's episode, or the text of its error, in the seeds' order."""
    waiting, unreported = dict[int, _Episode | str](), deque(seeds)
    try:
        for seed, played in run_jobs(partial(_try_to_play, cell, arguments), seeds, workers):
            waiting[seed] = played
            while unreported and unreported[0] in waiting:
                yield unreported[0], waiting.pop(unreported.popleft())
    except WorkerLostError as error:
        yield from ((seed, waiting.get(seed, str(error))) for seed in unreported)


def _new_storage(folder: Path, name: str, cell: Cell, arguments: dict[str, Any]) -> Any:
    """Store pictures exactly. Minari's default is JPEG, which would spoil a mask's planes."""
    import minari
    from minari.dataset.minari_storage import MinariStorage

    spec = replace(gymnasium.spec(register_task(cell.task.reference)), kwargs=arguments)
    with make_env(**arguments) as env:
        spaces = env.observation_space, env.action_space
    storage = MinariStorage.new(folder.resolve() / "data", *spaces, spec, jpeg_encoding=False)
    about = {
        "dataset_id": re.sub(r"[^-\w]", "-", name) + ("" if re.search(r"-v\d+$", name) else "-v0"),
        "algorithm_name": str(cell.template.usual.controller),
        "description": f"Episodes of gridpatrol's {cell.task.name}, version {cell.task.version}.",
        "minari_version": minari.__version__,
    }
    storage.update_metadata(about)
    return storage


def record(
    scenario: str | Path,
    out: str | Path,
    episodes: int | None = None,
    split: str = "train",
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    pixels: bool | tuple[int, int] = False,
    fast: bool = False,
    workers: int | None = None,
    progress: Progress = silent,
) -> Recording:
    """Play a scenario's controller, and store every episode with its seed and its outcome.

    An episode that ends in an error is left out, and listed in the result and in the dataset.
    """
    check_machines(None, workers)
    if not (find_spec("minari") and find_spec("h5py")):
        raise InputError("record needs Minari. In the checkout, run: pip install '.[record]'")
    from minari.data_collector import EpisodeBuffer

    overrides = as_overrides(settings, episodes=episodes, seed=seed)
    found = read_one_scenario(scenario, overrides)
    cell = only_cell(found, scenario, "a dataset")
    plan_run([found])
    causes, errors = list[str](), dict[int, str]()
    arguments = {
        "task": cell.task.reference,
        "scenario": str(Path(scenario).resolve() if Path(scenario).is_file() else scenario),
        "settings": {key: node.plain() for key, node in overrides.items()},
        "split": parse_split(split),
        "fast": fast,
        "pixels": pixels,
    }
    with staged_output(out := Path(out)) as folder, reporting_os_errors(out):
        storage = _new_storage(folder, out.resolve().name, cell, arguments)
        for number, played in _play_all(cell, arguments, found.seeds, workers):
            if isinstance(played, str):
                errors[number] = played
            else:
                storage.update_episodes([EpisodeBuffer(seed=number, **played.columns)])
                causes.append(played.cause)
            progress(len(causes) + len(errors), len(found.seeds), "")
        if not causes:
            raise InputError(
                "every episode ended in an error, so no dataset was written. "
                f"That of seed {min(errors)}: {errors[min(errors)]}"
            )
        storage.update_episode_metadata({"success": not cause, "cause": cause} for cause in causes)
        storage.update_metadata({"errors": errors})
        steps = int(storage.total_steps)
    return Recording(out / "data", len(causes), causes.count(""), steps, errors)
