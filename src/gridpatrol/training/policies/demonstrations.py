"""Episodes that a teacher labels, in the observations and actions of a policy.

In DAgger's later rounds the policy under training does more and more of the driving, so that the
teacher shows it the way out of its own mistakes.
"""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.signal import lfilter

from gridpatrol.compute.batching import connected
from gridpatrol.compute.pool import run_jobs
from gridpatrol.config.seeds import Seed
from gridpatrol.interfaces.episode import Controller, Observation
from gridpatrol.progress import Progress
from gridpatrol.scenarios.assembly import assemble_controller, pictures_read
from gridpatrol.training.policies.recipe import PolicyRecipe

EPISODES_PER_JOB = 10
TEACHERS_SHARE = 0.4  # of the steps that it drove in the round before


class Round(NamedTuple):
    number: int  # from 0
    student: Callable[[Any], np.ndarray] | None  # the policy so far; None in the first round
    server: str | None  # the address of the process that owns the GPU


class Demonstration(NamedTuple):
    observations: Any  # an array, or a dict of them
    actions: np.ndarray  # the teacher's own, whoever drove
    returns: np.ndarray
    reward: float
    is_success: bool


def join_rows(rows: list[Any], join: Callable[[list[Any]], Any]) -> Any:
    """Join arrays, or dicts of arrays key by key."""
    if isinstance(rows[0], dict):
        return {key: join([row[key] for row in rows]) for key in rows[0]}
    return join(rows)


def _teachers_view(recipe: PolicyRecipe, env: Any, labels: np.ndarray) -> Observation:
    """A pixel policy's teacher sees true masks, so that every perception gets the same lessons."""
    seen = env.whole_observation
    return seen | {"mask": labels, "mask_age_s": seen["frame_age_s"]} if recipe.images else seen


def _draw_for_teacher(recipe: PolicyRecipe, task_env: Any, teacher: Controller) -> None:
    """Also draw the pictures that the teacher reads, and the policy does not."""
    wanted = pictures_read(recipe.cell.task, recipe.cell.template.usual, teacher)
    needed = {name: "always" for name, when in wanted.items() if when != "never"}
    task_env.pictures_read = {**task_env.pictures_read, **needed}


def _demonstrate(
    recipe: PolicyRecipe,
    env: Any,
    teacher: Controller,
    lesson: Round,
    world: int | None,
    rng: np.random.Generator,
) -> Demonstration:
    settings = recipe.training.imitation
    motions = len(recipe.compact.ACTION) - recipe.compact.BINARY_ACTIONS
    observation, info = env.reset(seed=world)
    teacher.reset(info["briefing"], int(rng.integers(2**31)))
    rows, has_ended, sigma = [], False, rng.uniform(0, 2) * settings.push
    while not has_ended:
        full_action = np.asarray(teacher.act(_teachers_view(recipe, env, info["labels"])))
        action = env.compact.compress(full_action)
        driven = action.copy()
        if lesson.student and rng.random() > TEACHERS_SHARE**lesson.number:
            driven = lesson.student(observation)
        noise = rng.normal(0, sigma, motions)
        if rng.random() < settings.push_share:
            driven[:motions] += noise
        next_observation, reward, terminated, truncated, info = env.step(driven)
        rows.append((observation, action, reward))
        observation = next_observation
        # A policy's action cannot give up, and what follows that would teach nothing.
        has_ended = terminated or truncated or env.compact.is_giving_up(full_action)
    observations, actions, rewards = (join_rows(list(c), np.array) for c in zip(*rows, strict=True))
    returns = lfilter([1], [1, -recipe.training.ppo.discount], rewards[::-1])[::-1]
    is_success = info.get("is_success", False)
    return Demonstration(observations, actions, returns, rewards.sum(), is_success)


def _job(recipe: PolicyRecipe, lesson: Round, first: int) -> tuple[int, list[Demonstration]]:
    task, total = recipe.cell.task, recipe.training.imitation.episodes
    rng = Seed(lesson.number * total + first, "train").stream(f"imitation {recipe.training.seed}")
    worlds = [int(rng.integers(2**31)), *[None] * (min(EPISODES_PER_JOB, total - first) - 1)]
    with ExitStack() as stack:
        stack.enter_context(connected(lesson.server))
        env = stack.enter_context(recipe.make_env())
        task_env = getattr(env, "task_env", env.unwrapped)
        if task.teacher and recipe.training.imitation.teacher == "truth":
            teacher = task.teacher(task_env)
        else:
            teacher = assemble_controller(task, recipe.cell.template.usual)
            _draw_for_teacher(recipe, task_env, teacher)
        stack.callback(getattr(teacher, "close", lambda: None))
        return first, [_demonstrate(recipe, env, teacher, lesson, world, rng) for world in worlds]


def collect_demonstrations(
    recipe: PolicyRecipe, lesson: Round, progress: Progress
) -> list[Demonstration]:
    """Run one round in parallel. The episodes and their order do not depend on the cores."""
    total, by_job = recipe.training.imitation.episodes, {}
    jobs = range(0, total, EPISODES_PER_JOB)
    for first, episodes in run_jobs(partial(_job, recipe, lesson), jobs):
        by_job[first] = episodes
        progress(sum(map(len, by_job.values())), total, f"demonstrating, round {lesson.number + 1}")
    return [episode for first in sorted(by_job) for episode in by_job[first]]
