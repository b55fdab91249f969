"""Where an episode's time goes."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium


class Clock:
    """Times each module, less what the modules inside it took."""

    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()

    @contextmanager
    def timing(self, module: str) -> Iterator[None]:
        started = time.perf_counter() - self.seconds.total()
        yield
        self.seconds.update({module: time.perf_counter() - self.seconds.total() - started})

    def around(self, env: gymnasium.Env, module: str) -> gymnasium.Env:
        return _TimingWrapper(env, module, self)


class _TimingWrapper(gymnasium.Wrapper):
    def __init__(self, env: gymnasium.Env, module: str, clock: Clock) -> None:
        super().__init__(env)
        self._module, self._clock = module, clock

    def reset(self, **arguments: Any) -> Any:
        with self._clock.timing(self._module):
            return self.env.reset(**arguments)

    def step(self, action: Any) -> Any:
        with self._clock.timing(self._module):
            return self.env.step(action)
