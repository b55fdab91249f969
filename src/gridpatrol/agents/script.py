"""Controllers whose whole job is one generator, which reads the robot and yields commands."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.frames import When


class Command(Protocol):
    @property
    def to_action(self) -> Callable[..., np.ndarray]:
        """It takes the robot's spec, and an arm's also takes the joints' angles."""


class RobotState(Protocol):
    def read(self, observation: Observation) -> None: ...


Robot = TypeVar("Robot", bound=RobotState)


class ScriptedController(Generic[Robot]):
    """Runs a generator of commands, and repeats `last` once that has ended."""

    def __init__(
        self,
        robot: Callable[[Any], Robot],
        script: Callable[[Any, Robot], Iterator[Command]],
        last: Command,
        **pictures_read: When,
    ) -> None:
        self.pictures_read = pictures_read
        self._robot, self._script, self._last = robot, script, last

    def reset(self, briefing: Any, seed: int) -> None:
        self._briefing = briefing
        self._running: tuple[Robot, Iterator[Command]] | None = None

    def act(self, observation: Observation) -> np.ndarray:
        if self._running is None:
            robot = self._robot(self._briefing)
            robot.read(observation)
            self._running = robot, self._script(self._briefing, robot)
        else:
            self._running[0].read(observation)
        command = next(self._running[1], self._last)
        joints = [observation["joints_rad"]] if "joints_rad" in observation else []
        return command.to_action(self._briefing.robot, *joints)
