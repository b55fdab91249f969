"""What `gymnasium.make_vec` calls: many of the same envs, stepped in processes."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from inspect import isroutine
from numbers import Integral
from pathlib import Path
from threading import Lock
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from gridpatrol.compute.batching import BatchServer, connected, is_cpu
from gridpatrol.compute.lines import Failure, Line, listen, private_folder
from gridpatrol.compute.pool import WorkerProcess
from gridpatrol.compute.workers import single_threaded, usable_cores
from gridpatrol.envs.base import Info
from gridpatrol.errors import InputError
from gridpatrol.scenarios.gym_envs import make_env

MAX_ENVS = 1024
Make = Callable[[], gymnasium.Env]
_METHOD = "a method, which stays in the env's process"


def _perform(env: gymnasium.Env, name: str, arguments: Any, keywords: Any) -> Any:
    if name != "get_wrapper_attr":
        return env.get_wrapper_attr(name)(*arguments, **keywords)
    return _METHOD if isroutine(found := env.get_wrapper_attr(*arguments)) else found


def _host_envs(address: str, make: Make, server: str | None) -> None:
    """Give each caller an env of its own. They take turns, and change only while one waits."""
    turn = Lock()

    def attend(line: Line) -> None:
        env = None
        with connected(server, turn), single_threaded():
            while True:
                request = line.receive()
                with turn:
                    try:
                        env = env or make()
                        reply = _perform(env, *request)
                    except Exception as error:
                        reply = Failure.of(error)
                line.send(reply)

    listen(address, attend)


class _RemoteEnv(gymnasium.Env):
    """Stands for an env in another process. A call may be begun early, and awaited later."""

    def __init__(self, line: Line, like: gymnasium.Env) -> None:
        self.observation_space, self.action_space = like.observation_space, like.action_space
        self.metadata, self.render_mode = dict(like.metadata), like.render_mode
        self._line, self._begun = line, ""

    def begin(self, name: str, *arguments: Any, **keywords: Any) -> None:
        if self._begun:  # and abandoned, when another env failed
            self._line.receive()
        self._line.send((name, arguments, keywords))
        self._begun = name

    def _call(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        self.begin(name, *arguments, **keywords)
        return self._finish()

    def _finish(self) -> Any:
        self._begun = ""
        return self._line.answer()

    def reset(self, **keywords: Any) -> Any:
        return self._finish() if self._begun == "reset" else self._call("reset", **keywords)

    def step(self, action: Any) -> Any:
        return self._finish() if self._begun == "step" else self._call("step", action)

    def render(self) -> Any:
        return self._call("render")

    def get_wrapper_attr(self, name: str) -> Any:
        found = self._call("get_wrapper_attr", name)
        return partial(self._call, name) if isinstance(found, str) and found == _METHOD else found

    def set_wrapper_attr(self, name: str, value: Any, **keywords: Any) -> Any:
        return self._call("set_wrapper_attr", name, value, **keywords)

    def close(self) -> None:
        self._line.close()


class BatchedEnv(SyncVectorEnv):
    """Gymnasium's own vector env, whose envs all begin each step before the first is awaited.

    With a `device`, one more process renders and segments for them all in batches.
    """

    def __init__(
        self,
        make: Make,
        count: int,
        workers: int,
        device: str | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
    ) -> None:
        with make() as like, ExitStack() as stack:
            folder, server = stack.enter_context(private_folder()), None
            if device:
                stack.callback((owner := BatchServer(device)).close)
                server = owner.address()
            addresses = [str(Path(folder, str(number))) for number in range(workers)]
            processes = [WorkerProcess() for _ in addresses]
            threads = stack.enter_context(ThreadPoolExecutor(workers))
            for process in processes:
                stack.callback(process.close)
            list(
                threads.map(
                    lambda p, at: p.call(_host_envs, at, make, server), processes, addresses
                )
            )
            lines = (Line.to(addresses[n % workers], "An env's process") for n in range(count))
            self._remotes = [_RemoteEnv(line, like) for line in lines]
            makers: Any = [lambda env=env: env for env in self._remotes]
            super().__init__(makers, autoreset_mode=autoreset_mode)
            self._exits = stack.pop_all()

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> Any:
        seeds: Any = [None] * self.num_envs if seed is None else seed
        if isinstance(seed, Integral):
            seeds = list(range(int(seed), int(seed) + self.num_envs))
        own = dict(options or {})
        chosen = own.pop("reset_mask", np.ones(self.num_envs, bool))
        for env, own_seed, is_chosen in zip(self._remotes, seeds, chosen, strict=True):
            if is_chosen:
                env.begin("reset", seed=own_seed, options=own or None)
        return super().reset(seed=seeds, options=options and dict(options))

    def step(self, actions: Any) -> Any:
        resets = self._autoreset_envs & (self.autoreset_mode == AutoresetMode.NEXT_STEP)
        for env, action, is_over in zip(self._remotes, actions, resets, strict=True):
            env.begin(*(["reset"] if is_over else ["step", action]))
        return super().step(actions)

    def close_extras(self, **keywords: Any) -> None:
        if hasattr(self, "_exits"):
            super().close_extras(**keywords)
            self._exits.close()


def batch_envs(
    make: Make, count: int, device: str = "cpu", workers: int | None = None, **keywords: Any
) -> SyncVectorEnv:
    """On a CPU a batch is no quicker than its frames, so there each process draws its own."""
    if not isinstance(count, Integral) or not 1 <= count <= MAX_ENVS:
        raise InputError(f'"num_envs" runs from 1 to {MAX_ENVS:,}, not {count!r}.')
    if workers is not None and (not isinstance(workers, Integral) or workers < 1):
        raise InputError(f'"workers" is 1 or more, not {workers!r}.')
    workers = min(workers or usable_cores(), count)
    if is_cpu(device) and workers == 1:
        return SyncVectorEnv([make] * count, **keywords)
    return BatchedEnv(make, count, workers, None if is_cpu(device) else device, **keywords)


def make_vector_env(
    task: str,
    num_envs: int = 1,
    device: str = "cpu",
    workers: int | None = None,
    autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
    **arguments: Any,
) -> SyncVectorEnv:
    """Make a batch of envs. The other arguments are those of `gymnasium.make`."""
    make = partial(make_env, task, **arguments)
    return batch_envs(make, num_envs, str(device), workers, autoreset_mode=autoreset_mode)
