"""What declares a task, and the system that it tests."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import gymnasium
from pydantic import Field, field_validator

from gridpatrol.agents.compact import Compact
from gridpatrol.bridges.program import Program
from gridpatrol.config.seeds import Seed
from gridpatrol.config.settings import GROUP, NAME, NAME_OR_GROUP, Arguments, Settings
from gridpatrol.config.validation import dotted_keys
from gridpatrol.envs.base import TaskEnv
from gridpatrol.errors import InputError, suggestion
from gridpatrol.interfaces.classes import INDOOR, ClassSet
from gridpatrol.interfaces.episode import Controller, Metric
from gridpatrol.interfaces.frames import Frame, ViewKind
from gridpatrol.perception.degrade import DegradeSettings


class System(Settings):
    """What is under test."""

    CLASSES: ClassVar[ClassSet] = INDOOR

    perception: str
    degrade: DegradeSettings = DegradeSettings()
    oracle_classes: tuple[str, ...] = ()  # put right in every mask, after it is spoiled
    controller: Annotated[Annotated[str, NAME] | Annotated[Program, GROUP], NAME_OR_GROUP] = (
        "default"
    )
    controller_args: Arguments = Field({})

    @field_validator("oracle_classes")
    @classmethod
    def _are_the_tasks(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        names, known = tuple(name.strip().lower() for name in given), cls.CLASSES.names[1:]
        if unknown := [name for name in names if name not in known]:
            raise InputError(
                f'"{unknown[0]}" is no class to put right. {suggestion(unknown[0], known)}'
            )
        return names


@dataclass(frozen=True)
class Task:
    name: str
    version: int
    settings: type[System]
    has_thermal: bool
    metrics: tuple[Metric, ...]
    env: type[TaskEnv[Any]]
    controllers: Mapping[str, Callable[[], Controller]]
    stills: Callable[[Any, Seed, ViewKind], Iterator[Frame]]
    idle_keys: tuple[str, ...] = ()  # of its settings, those that only another task acts on
    compact: type[Compact] | None = None  # if a policy can be trained for it
    localizing: Callable[[Any], gymnasium.Env] | None = None
    check: Callable[[Any], None] = lambda settings: None  # refuses those that set no job
    notes: Callable[[Any], list[str]] = lambda settings: []  # on what it made of the user's files

    @property
    def keys(self) -> list[str]:
        """Of its settings, dotted."""
        return [key for key in dotted_keys(self.settings) if key not in self.idle_keys]

    @property
    def classes(self) -> ClassSet:
        return self.settings.CLASSES
