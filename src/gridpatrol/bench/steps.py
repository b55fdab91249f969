"""Whole episodes on one core, with the baselines timed between their steps."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

from gridpatrol.bench.tiny_renderer import TinyRenderer
from gridpatrol.envs.base import TaskEnv
from gridpatrol.interfaces.frames import Frame
from gridpatrol.runs.clock import Clock
from gridpatrol.scenarios.assembly import assemble_controller, assemble_env
from gridpatrol.scenarios.scenario import Cell

COMPARED_EVERY = 8  # steps, or at the next one that is segmented
Network = Callable[[Frame], object]


@dataclass
class StepTimes:
    samples: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    seconds: Counter[str] = field(default_factory=Counter)  # by module, over all steps
    steps: int = 0


def _duration_s(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _time_baselines(
    env: TaskEnv, step_s: float, cameras: int, tiny: TinyRenderer, network: Network
) -> dict[str, float]:
    shot, frames = env.shot(), []
    tiny.load(shot)
    frame_s = _duration_s(lambda: frames.append(shot.take()))
    pictures_s = [_duration_s(lambda: tiny.picture(shot)) for _ in range(cameras)]
    plain_s = sum(pictures_s) + _duration_s(lambda: network(frames[0]))
    return {
        "render_vs_tinyrenderer": pictures_s[-1] / frame_s,
        "loop_vs_plain_stack": plain_s / step_s,
        "frame_ms": 1000 * frame_s,
    }


def time_episode(
    cell: Cell, seed: int, network: Network, times: StepTimes, max_steps: int = 10**6
) -> None:
    """Time an episode. Only segmented steps are compared: the plain stack segments them all."""
    clock, controller = Clock(), assemble_controller(cell.task, cell.template.usual)
    with (
        assemble_env(cell, "test", around=clock.around, controller=controller) as env,
        closing(TinyRenderer()) as tiny,
    ):
        (observation, info), task_env, steps, due = env.reset(seed=seed), env.unwrapped, 0, 0
        assert isinstance(task_env, TaskEnv)
        controller.reset(info["briefing"], seed)
        times.samples["reset_s"].append(clock.seconds.total())
        clock.seconds.clear()
        while "outcome" not in info and steps < max_steps:
            before_s = clock.seconds.total()
            with clock.timing("controller"):
                action = controller.act(observation)
            observation, *_, info = env.step(action)
            steps += 1
            if info["segment"] and steps > due:
                due, cameras = steps + COMPARED_EVERY - 1, 1 + ("thermal" in observation)
                step_s = clock.seconds.total() - before_s
                for name, value in _time_baselines(
                    task_env, step_s, cameras, tiny, network
                ).items():
                    times.samples[name].append(value)
    times.samples["real_time_factor"].append(observation["time_s"].item() / clock.seconds.total())
    times.seconds.update(clock.seconds)
    times.steps += steps
