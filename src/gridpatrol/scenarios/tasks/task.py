"""What declares a task, and the system that it tests."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, ClassVar

import gymnasium
from pydantic import Field, create_model, field_validator

from gridpatrol.agents.compact import Compact
from gridpatrol.bridges.policy import PolicyCard, card_path, read_policy_card
from gridpatrol.bridges.program import Program
from gridpatrol.config.seeds import Seed
from gridpatrol.config.settings import GROUP, NAME, NAME_OR_GROUP, Arguments, Settings
from gridpatrol.config.validation import dotted_keys
from gridpatrol.envs.base import TaskEnv
from gridpatrol.errors import InputError, suggestion
from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.interfaces.episode import MARGIN, Controller, Metric
from gridpatrol.interfaces.frames import Frame, ViewKind, When
from gridpatrol.perception.degrade import DegradeSettings
from gridpatrol.perception.inspection.inspectors import DEFAULT
from gridpatrol.perception.models.cards import Card
from gridpatrol.perception.segmenters import find_card
from gridpatrol.registry import TASK_NAME, gym_id
from gridpatrol.sim.sensors.stills import Stills

BUILT_IN_SUITES = Path(__file__).parents[1] / "built_in"
CARD_KEYS = "perception", "inspector"
Inspector = Annotated[
    str | None,
    Field(
        description="What reads the photographs: `default`, `oracle`, `blank`, or the path of a "
        "model card. By default it is `default` in a world that has defects, and else nothing."
    ),
]


class PicturesRead(Settings):
    """In which frames the controller reads each picture. By default it says, or else in all."""

    rgb: When | None = None
    """In which frames the controller reads the colour picture. By default the controller says, or
    else it is drawn in all."""
    thermal: When | None = None
    """The same for `thermal` and `thermal_raw`."""
    depth_m: When | None = None
    """The same for the depth picture."""


class System(Settings):
    """What is under test. Every task's settings gain these keys."""

    TASK: ClassVar["Task"]

    perception: str
    """What makes the masks: `fusion`, `fusion-float`, `rgb-only`, `thermal-only`, `knob`, `oracle`
    (the true labels), `blank` (all background), or the path of a model card."""
    degrade: DegradeSettings = DegradeSettings()
    oracle_classes: tuple[str, ...] = ()
    """Classes that are put right in every mask, after `degrade`."""
    controller: Annotated[Annotated[str, NAME] | Annotated[Program, GROUP], NAME_OR_GROUP] = (
        "default"
    )
    """A built-in controller or baseline, the path of a policy card, `file.py:factory`,
    `package.module:factory`, or a program with the keys below."""
    controller_args: Arguments = Field({})
    """Keyword arguments for your own controller."""
    pictures: PicturesRead = PicturesRead()

    @field_validator("oracle_classes")
    @classmethod
    def _check_classes(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        names, known = tuple(name.strip().lower() for name in given), cls.TASK.classes.names[1:]
        if unknown := [name for name in names if name not in known]:
            raise InputError(
                f'"{unknown[0]}" is no class to put right. {suggestion(unknown[0], known)}'
            )
        return names

    def cards(self) -> dict[str, Card]:
        """Read the model cards that the settings name, by their keys."""
        names = {key: getattr(self, key, None) for key in CARD_KEYS}
        cards = {key: find_card(name) for key, name in names.items() if name and name != DEFAULT}
        return {key: card for key, card in cards.items() if card}

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as plain data, since another process must first load the task."""
        return _restore_settings, (self.TASK, self.model_dump(mode="json"))


def _restore_settings(task: "Task", values: dict[str, Any]) -> System:
    return task.settings.model_validate(values)


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    """All that gridpatrol knows of a task. docs/toolkit.md describes each field."""

    name: str
    version: int = 1  # raise it when the worlds or the judge change
    settings: type[Any]  # a `Settings` class, which becomes one with `System`'s keys too
    env: type[TaskEnv[Any]]  # which holds the judge
    metrics: tuple[Metric, ...]
    classes: ClassSet
    perception: str = "oracle"  # unless a scenario names another
    controllers: Mapping[str, Callable[[], Controller]]
    scenarios: tuple[Path, ...] = ()  # files that come with it; the first is its default
    views: Callable[[Any, Seed, ViewKind], Stills] | None = None  # by default the env's
    defects: tuple[str, ...] = ()  # the kinds that it scores, which give it the key `inspector`
    unused_keys: tuple[str, ...] = ()  # of its settings, those that only another task acts on
    compact: type[Compact] | None = None  # if a policy can be trained for it
    pixels: type[Compact] | None = None  # likewise, for a policy that reads images
    teacher: Callable[[Any], Controller] | None = None  # for training: it reads its env's truth
    localizer_wrapper: Callable[[Any], gymnasium.Env] | None = None
    check: Callable[[Any], None] = lambda settings: None  # refuses those that set no job
    notes: Callable[[Any], list[str]] = lambda settings: []  # on what it made of the user's files
    source: str = ""  # set on loading a user's task: `/path/file.py:NAME` or `module:NAME`

    def __post_init__(self) -> None:
        self._check_fields()
        bases = (self.settings,) if issubclass(self.settings, System) else (self.settings, System)
        keys: dict[str, Any] = {"inspector": (Inspector, None)} if self.defects else {}
        keys["perception"] = str, self.perception
        model: Any = create_model(self.name, __base__=bases, **keys)
        setattr(model, "TASK", self)  # noqa: B010
        object.__setattr__(self, "settings", model)

    def _check_fields(self) -> None:
        def is_a(value: object, kind: type) -> bool:
            return isinstance(value, type) and issubclass(value, kind)

        has_cameras = is_a(self.settings, Settings) and "cameras" in self.settings.model_fields
        rules = {
            '"name" must be lower-case words with hyphens between': TASK_NAME.fullmatch(self.name),
            '"settings" must be a Settings class with "cameras"': has_cameras,
            '"env" must be a TaskEnv class': is_a(self.env, TaskEnv),
            '"classes" must be a ClassSet': isinstance(self.classes, ClassSet),
            '"metrics" must hold MARGIN, as FLIGHT_METRICS does': MARGIN in self.metrics,
            '"controllers" must have a "default"': "default" in self.controllers,
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise InputError(f"a task's {broken[0]}.")

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle by reference, so that another process imports the task itself."""
        return import_module(__package__).load_task, (self.reference,)

    @property
    def reference(self) -> str:
        """What a scenario gives as its `task`."""
        return self.source or self.name

    @property
    def gym_id(self) -> str:
        return gym_id(self.name)

    @property
    def keys(self) -> list[str]:
        """The dotted keys of its settings."""
        model: type = self.settings
        return [key for key in dotted_keys(model) if key not in self.unused_keys]

    def policy_card(self, controller: object) -> PolicyCard | None:
        """Read the card that a controller's name stands for, if it is a trained policy's."""
        path = card_path(controller, self.compact)
        return read_policy_card(path, self.compact, self.pixels) if path else None

    def still_source(self, settings: Any, seed: Seed, kind: ViewKind) -> Stills:
        """Give one world's still views."""
        if self.views:
            return self.views(settings, seed, kind)
        with closing(self.env(lambda _: settings, seed.split)) as env:
            env.reset(seed=seed.number)
            return env.still_frames(kind)

    def stills(self, settings: Any, seed: Seed, kind: ViewKind) -> Iterator[Frame]:
        """Take endless still frames of one world. It is built when the first is asked for."""
        yield from self.still_source(settings, seed, kind)
