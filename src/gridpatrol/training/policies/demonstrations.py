"""Episodes flown by a teacher, as a policy would have seen them."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from gridpatrol.compute.pool import run_jobs
from gridpatrol.config.seeds import Seed
from gridpatrol.interfaces.episode import Controller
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
    motions = len(recipe.compact.ACTION) - recipe.compact.SWITCHES
    seen, info = env.reset(seed=world)
    teacher.reset(info["briefing"], int(rng.integers(2**31)))
    rows, has_ended, strength = [], False, rng.uniform(0, 2) * settings.push
    while not has_ended:
        own = np.asarray(teacher.act(env.whole_observation))
        action = env.compact.compress(own)
        pushed = action.copy()
        pushed[:motions] += rng.normal(0, strength, motions) * (rng.random() < settings.push_share)
        following, reward, terminated, truncated, info = env.step(pushed)
        rows.append((seen, action, reward))
        # A compact action cannot give up, and what follows that would teach nothing.
        seen, has_ended = following, terminated or truncated or env.compact.gives_up(own)
    observations, actions, rewards = map(np.array, zip(*rows, strict=True))
    returns = lfilter([1], [1, -recipe.training.ppo.discount], rewards[::-1])[::-1]
    return Demonstration(
        observations, actions, returns, rewards.sum(), info.get("is_success", False)
    )


def _job(recipe: PolicyRecipe, first: int) -> tuple[int, list[Demonstration]]:
    rng = Seed(first, "train").stream(f"imitation {recipe.training.seed}")
    count = min(EPISODES_PER_JOB, recipe.training.imitation.episodes - first)
    worlds = [int(rng.integers(2**31)), *[None] * (count - 1)]
    teacher = assemble_controller(recipe.cell.task, recipe.cell.template.usual)
    with ExitStack() as stack:
        stack.callback(getattr(teacher, "close", lambda: None))
        env = stack.enter_context(recipe.make_env())
        shown = [_demonstrate(recipe, env, teacher, world, rng) for world in worlds]
    return first, shown


def demonstrations(recipe: PolicyRecipe, on_episodes: Callable[[int], None]) -> list[Demonstration]:
    """The same ones in the same order, on any number of cores."""
    firsts, found = range(0, recipe.training.imitation.episodes, EPISODES_PER_JOB), {}
    for first, episodes in run_jobs(partial(_job, recipe), firsts):
        found[first] = episodes
        on_episodes(sum(map(len, found.values())))
    return [episode for first in firsts for episode in found[first]]
