"""Recording a teacher's episodes, in the observations and actions of a compact policy."""

from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from gridpatrol.compute.pool import run_jobs
from gridpatrol.config.seeds import Seed
from gridpatrol.interfaces.episode import Controller
from gridpatrol.progress import Progress
from gridpatrol.scenarios.assembly import assemble_controller
from gridpatrol.scenarios.wrappers.features import FeatureWrapper
from gridpatrol.training.policies.recipe import PolicyRecipe

EPISODES_PER_JOB = 10


class Demonstration(NamedTuple):
    observations: np.ndarray
    actions: np.ndarray  # the teacher's own, before any push
    returns: np.ndarray
    reward: float
    is_success: bool


def _demonstrate(
    recipe: PolicyRecipe,
    env: FeatureWrapper,
    teacher: Controller,
    world: int | None,
    rng: np.random.Generator,
) -> Demonstration:
    settings = recipe.training.imitation
    motions = len(recipe.compact.ACTION) - recipe.compact.BINARY_ACTIONS
    observation, info = env.reset(seed=world)
    teacher.reset(info["briefing"], int(rng.integers(2**31)))
    rows, has_ended, sigma = [], False, rng.uniform(0, 2) * settings.push
    while not has_ended:
        full_action = np.asarray(teacher.act(env.whole_observation))
        action = env.compact.compress(full_action)
        noisy = action.copy()
        noise = rng.normal(0, sigma, motions)
        if rng.random() < settings.push_share:
            noisy[:motions] += noise
        next_observation, reward, terminated, truncated, info = env.step(noisy)
        rows.append((observation, action, reward))
        observation = next_observation
        # A compact action cannot give up, and what follows that would teach nothing.
        has_ended = terminated or truncated or env.compact.is_giving_up(full_action)
    observations, actions, rewards = map(np.array, zip(*rows, strict=True))
    returns = lfilter([1], [1, -recipe.training.ppo.discount], rewards[::-1])[::-1]
    is_success = info.get("is_success", False)
    return Demonstration(observations, actions, returns, rewards.sum(), is_success)


def _job(recipe: PolicyRecipe, first: int) -> tuple[int, list[Demonstration]]:
    rng = Seed(first, "train").stream(f"imitation {recipe.training.seed}")
    count = min(EPISODES_PER_JOB, recipe.training.imitation.episodes - first)
    worlds = [int(rng.integers(2**31)), *[None] * (count - 1)]
    teacher = assemble_controller(recipe.cell.task, recipe.cell.template.usual)
    with ExitStack() as stack:
        stack.callback(getattr(teacher, "close", lambda: None))
        env = stack.enter_context(recipe.make_env())
        return first, [_demonstrate(recipe, env, teacher, world, rng) for world in worlds]


def collect_demonstrations(recipe: PolicyRecipe, progress: Progress) -> list[Demonstration]:
    """Run the teacher in parallel. The episodes and their order do not depend on the cores."""
    total, by_job = recipe.training.imitation.episodes, {}
    for first, episodes in run_jobs(partial(_job, recipe), range(0, total, EPISODES_PER_JOB)):
        by_job[first] = episodes
        progress(sum(map(len, by_job.values())), total, "demonstrating")
    return [episode for first in sorted(by_job) for episode in by_job[first]]
