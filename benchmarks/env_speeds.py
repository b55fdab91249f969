"""Steps a second through Gymnasium, resets included, by this process's CPU time on one thread.

python benchmarks/env_speeds.py [STEPS]    # prints the table in docs/train-a-controller.md
"""

import sys
import time

import gymnasium
import torch
from stable_baselines3 import PPO

import gridpatrol  # noqa: F401
from gridpatrol.compute.workers import single_threaded

DRONE, KNOB = "gridpatrol/PylonInspection-v0", "gridpatrol/KnobTurn-v0"
APPROACH = {"goal": "approach"}
ENVS = {
    "Knob, fast mode": (KNOB, {}, True),
    "Knob, with the network, 96 x 96": (KNOB, {"cameras.size_px": [96, 96]}, False),
    "Approach, fast mode": (DRONE, APPROACH, True),
    "Approach, with the network, 128 x 96": (
        DRONE,
        APPROACH | {"cameras.size_px": [128, 96]},
        False,
    ),
    "Approach, with the network, 320 x 256": (DRONE, APPROACH, False),
}


def steps_per_s(steps, work):
    started = time.process_time()
    work()
    return steps / (time.process_time() - started)


def bare(env, steps):
    for _ in range(steps):
        if any(env.step(env.action_space.sample())[2:4]):
            env.reset()


def measure(name, settings, fast, steps):
    """Give the bare env's speed under random actions, and default PPO's while it collects."""
    with gymnasium.make(name, settings=settings, fast=fast, pixels=True) as env:
        env.action_space.seed(0)
        env.reset(seed=0)
        bare(env, 2)  # which loads the kernels
        env.reset()
        alone = steps_per_s(steps, lambda: bare(env, steps))
        model = PPO("MultiInputPolicy", env, n_steps=steps, batch_size=steps, seed=0)
        _, callback = model._setup_learn(steps)
        rollout = model.env, callback, model.rollout_buffer, steps
        return alone, steps_per_s(steps, lambda: model.collect_rollouts(*rollout))


if __name__ == "__main__":
    torch.set_num_threads(1)
    print("| Env | Steps/s | Under default PPO |\n|---|--:|--:|")
    with single_threaded():
        for label, arguments in ENVS.items():
            alone, learning = measure(*arguments, int(sys.argv[1]) if sys.argv[1:] else 1000)
            print(f"| {label} | {alone:.0f} | {learning / alone:.0%} |", flush=True)
