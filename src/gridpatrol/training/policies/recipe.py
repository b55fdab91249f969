"""A controller's recipe: a scenario to learn in, and how to learn."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from gridpatrol.agents.compact import Compact
from gridpatrol.config.documents import Node
from gridpatrol.config.settings import Settings
from gridpatrol.config.validation import refuse_unknown_keys, validate
from gridpatrol.envs.base import Fidelity
from gridpatrol.errors import InputError
from gridpatrol.perception.segmenters import BASELINES
from gridpatrol.scenarios.assembly import EPISODES_PER_WORLD, assemble_compact_env, check_parts_fit
from gridpatrol.scenarios.assets import assets_of
from gridpatrol.scenarios.scenario import Cell, read_scenario
from gridpatrol.scenarios.system import check_goal_is_compact
from gridpatrol.scenarios.tasks import task_of
from gridpatrol.scenarios.tasks.task import System
from gridpatrol.scenarios.wrappers.features import FeatureWrapper
from gridpatrol.storage.files import digest

Width = Annotated[int, Field(ge=4, le=2048)]


class PolicySettings(Settings):
    widths: tuple[Width, ...] = Field((128, 128), min_length=1, max_length=8)


class ImitationSettings(Settings):
    """Behaviour cloning of the recipe's `controller`, with noise so that it shows recovery."""

    episodes: int = Field(0, ge=0, le=20_000)
    push: float = Field(0.3, ge=0, le=1)  # the standard deviation of a push to the action
    push_share: float = Field(0.2, ge=0, le=1)  # of the steps
    updates: int = Field(10_000, ge=1, le=10_000_000)
    rate: float = Field(2e-3, gt=0, le=1)


class PpoSettings(Settings):
    envs: int = Field(2, ge=1, le=256)
    rollout_steps: int = Field(1024, ge=8, le=65_536)  # of each env, between updates
    batch: int = Field(256, ge=2, le=65_536)
    epochs: int = Field(6, ge=1, le=100)
    rate: float = Field(3e-4, gt=0, le=1)
    discount: float = Field(0.98, gt=0, le=1)
    exploration: float = Field(0.4, gt=0, le=2)  # the action's standard deviation at first
    target_kl: float = Field(0.03, gt=0, le=10)
    checkpoints: int = Field(20, ge=1, le=1000)  # each is also a point on the curves


class PolicyTraining(Settings):
    seed: int = Field(0, ge=0, le=1_000_000)
    steps: int = Field(ge=0, le=1_000_000_000)  # of PPO
    episodes_per_world: int = Field(EPISODES_PER_WORLD, ge=1, le=1000)
    policy: PolicySettings = PolicySettings()
    imitation: ImitationSettings = ImitationSettings()
    ppo: PpoSettings = PpoSettings()

    @model_validator(mode="after")
    def _learns_something(self) -> Self:
        if not (self.steps or self.imitation.episodes):
            raise InputError('"steps" and "imitation.episodes" are both 0, so nothing is learnt.')
        return self


@dataclass(frozen=True)
class PolicyRecipe:
    training: PolicyTraining
    cell: Cell

    @property
    def compact(self) -> type[Compact]:
        assert self.cell.task.compact is not None
        return self.cell.task.compact

    def make_env(self) -> FeatureWrapper:
        """Make an env of training worlds, in the fast mode unless a network needs the pictures."""
        is_fast = self.cell.template.usual.perception in BASELINES
        fidelity = Fidelity(is_fast, self.training.episodes_per_world)
        return assemble_compact_env(self.cell, "train", fidelity)

    def resolved(self) -> dict[str, Any]:
        own = self.training.model_dump(mode="json")
        return {"task": self.cell.task.reference, **own, **self.cell.template.resolved()}

    def files_digest(self) -> str:
        assets = assets_of(self.cell.task, self.cell.template)
        return digest(asset.sha256.encode() for asset in assets.values())


def is_policy_recipe(document: Node) -> bool:
    """Whether a recipe has a key that only a controller's recipe may have."""
    own = {*PolicyTraining.model_fields, *System.model_fields, "goal"} - {"seed", "steps"}
    return bool(own & set(document.mapping("the file")))


def read_policy_recipe(document: Node) -> PolicyRecipe:
    task = task_of(document)
    settings_only = document.only(set(document.value) - {"task"})
    refuse_unknown_keys(settings_only, PolicyTraining, task.settings)
    training = validate(PolicyTraining, document.only(PolicyTraining.model_fields))
    (cell,) = read_scenario(document.only({"task", *task.settings.model_fields}), "", {}).cells
    try:
        check_goal_is_compact(cell.template.usual, task)
    except InputError as error:
        raise document.error(str(error)) from error
    for settings in cell.template.extremes():
        task.check(settings)
    check_parts_fit(cell)
    return PolicyRecipe(training, cell)
