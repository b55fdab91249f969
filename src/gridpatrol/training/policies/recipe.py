"""A controller's recipe: a scenario to learn in, and how to learn."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import gymnasium
from pydantic import Field, model_validator

from gridpatrol.agents.compact import Compact
from gridpatrol.agents.images import Image, ImageSet, usual_size_px
from gridpatrol.bridges.policy import ImageSide, check_images
from gridpatrol.config.documents import Node
from gridpatrol.config.settings import Settings
from gridpatrol.config.validation import refuse_unknown_keys, validate
from gridpatrol.envs.base import Fidelity
from gridpatrol.errors import InputError
from gridpatrol.perception.segmenters import BASELINES
from gridpatrol.scenarios.assembly import (
    EPISODES_PER_WORLD,
    assemble_compact_env,
    assemble_pixel_env,
    check_parts_fit,
    observed_keys,
)
from gridpatrol.scenarios.assets import assets_of
from gridpatrol.scenarios.gym_envs import ANY_POLICY, check_job
from gridpatrol.scenarios.scenario import Cell, read_scenario
from gridpatrol.scenarios.system import check_goal_is_compact
from gridpatrol.scenarios.tasks import task_of
from gridpatrol.scenarios.tasks.task import System
from gridpatrol.storage.files import digest

Width = Annotated[int, Field(ge=4, le=2048)]


class PolicySettings(Settings):
    widths: tuple[Width, ...] = Field((128, 128), min_length=1, max_length=8)
    """The widths of the hidden layers."""
    images: tuple[Image, ...] = ()
    """The images that the policy reads. With none, it reads the task's compact observation."""
    size_px: tuple[ImageSide, ImageSide] | None = None
    """The images' width and height. By default they are the camera's, halved until at most 128."""
    channels: int = Field(16, ge=4, le=256)
    """The channels of the three convolutions that read the images."""


class ImitationSettings(Settings):
    """Cloning a teacher, with noise so that it shows recovery. More rounds than one are DAgger."""

    teacher: Literal["controller", "truth"] = "controller"
    """`controller` is the recipe's own. `truth` reads the simulator, and teaches a pixel policy
    the approach or the knob turn."""
    rounds: int = Field(1, ge=1, le=100)
    """More than one round is DAgger."""
    episodes: int = Field(0, ge=0, le=20_000)
    """How many episodes the teacher labels in each round. With 0 there is only PPO."""
    batch: int = Field(256, ge=2, le=65_536)
    """The steps in each update."""
    push: float = Field(0.3, ge=0, le=1)
    """The standard deviation of a push to the action, after which the teacher shows how to
    recover."""
    push_share: float = Field(0.2, ge=0, le=1)
    """The share of the steps that get a push."""
    updates: int = Field(10_000, ge=1, le=10_000_000)
    """The updates in each round, over the episodes of all rounds so far."""
    mirror: bool = False
    """Also learn from each step with left and right swapped. It needs a symmetric camera."""
    rate: float = Field(2e-3, gt=0, le=1)
    """The learning rate."""


class PpoSettings(Settings):
    envs: int = Field(2, ge=1, le=256)
    """How many envs collect steps. They share out the cores."""
    rollout_steps: int = Field(1024, ge=8, le=65_536)
    """The steps of each env between updates."""
    batch: int = Field(256, ge=2, le=65_536)
    """The steps in a minibatch."""
    epochs: int = Field(6, ge=1, le=100)
    """The passes over each rollout."""
    rate: float = Field(3e-4, gt=0, le=1)
    """The learning rate."""
    discount: float = Field(0.98, gt=0, le=1)
    """The discount of future rewards."""
    exploration: float = Field(0.4, gt=0, le=2)
    """The action's standard deviation at first."""
    target_kl: float = Field(0.03, gt=0, le=10)
    """An update stops early once the policy has diverged by about this much."""
    checkpoints: int = Field(20, ge=1, le=1000)
    """How many checkpoints to write. Each is also a point on the curves."""


class PolicyTraining(Settings):
    seed: int = Field(0, ge=0, le=1_000_000)
    """The seed of the training."""
    steps: int = Field(ge=0, le=1_000_000_000)
    """The steps of PPO, rounded up to whole rollouts. With 0 there is only imitation."""
    episodes_per_world: int = Field(EPISODES_PER_WORLD, ge=1, le=1000)
    """For how many episodes a world is kept. Demonstrations use one at most 10 times."""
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
    def images(self) -> ImageSet | None:
        policy, classes = self.training.policy, len(self.cell.task.classes.names)
        size_px = policy.size_px or usual_size_px(self.cell.template.usual.cameras.size_px)
        return (
            ImageSet(tuple(dict.fromkeys(policy.images)), size_px, classes)
            if policy.images
            else None
        )

    @property
    def compact(self) -> type[Compact]:
        """The policy's features and action."""
        kind = self.cell.task.pixels if self.images else self.cell.task.compact
        assert kind is not None
        return kind

    @property
    def fidelity(self) -> Fidelity:
        """The fast mode, unless a network or the policy needs the pictures."""
        task, images = self.cell.task, set(self.training.policy.images)
        is_fast = self.cell.template.usual.perception in BASELINES and images <= {"mask", "depth"}
        is_fast &= bool(task.compact or task.env.has_fast_mode)
        return Fidelity(is_fast, self.training.episodes_per_world)

    def check(self) -> None:
        """Raise `InputError` if the task cannot be learnt in this way."""
        task, training = self.cell.task, self.training
        if self.images is None or (task.teacher and training.imitation.teacher == "truth"):
            user = '"imitation.teacher: truth"' if self.images else "a compact policy"
            check_goal_is_compact(self.cell.template.usual, task, user)
        if self.images and task.pixels is None:
            raise InputError(f'{task.name} has no "pixels", so it takes no "policy.images".')
        check_images(training.policy.images, observed_keys(self.cell))
        if training.imitation.teacher == "truth" and not (task.teacher and self.images):
            whose = 'a policy with "policy.images"' if task.teacher else "another task"
            raise InputError(f'"imitation.teacher: truth" is for {whose}.')
        if training.imitation.mirror and not (self.images and hasattr(self.compact, "MIRRORED")):
            raise InputError(f'"imitation.mirror": "{self.compact.NAME}" has no mirror image.')

    def make_env(self) -> gymnasium.Env:
        """Make an env of training worlds."""
        if self.images is None:
            return assemble_compact_env(self.cell, "train", self.fidelity)
        return assemble_pixel_env(self.cell, "train", self.fidelity, self.images)

    def card(self) -> dict[str, Any]:
        """Give the keys of the policy's card that say what it reads."""
        if (images := self.images) is None:
            return {"compact": self.compact.NAME}
        return {
            "pixels": self.compact.NAME,
            "images": [*images.names],
            "size_px": [*images.size_px],
        }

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
    recipe = PolicyRecipe(training, cell)
    try:
        recipe.check()
    except InputError as error:
        raise document.error(str(error)) from error
    check_job(cell, ANY_POLICY)
    if training.imitation.teacher == "controller":
        check_job(cell, cell.template.usual.controller)
    check_parts_fit(cell)
    return recipe
