"""Putting an env, a segmenter and a controller together."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, get_args

import gymnasium

from gridpatrol.agents.images import ImageSet
from gridpatrol.bridges.policy import PolicyController, check_images
from gridpatrol.bridges.program import Program, ProgramController
from gridpatrol.config.seeds import Split
from gridpatrol.config.settings import factory_kwargs
from gridpatrol.config.user_code import check_no_clash, make
from gridpatrol.envs.base import FULL_FIDELITY, Fidelity
from gridpatrol.errors import InputError
from gridpatrol.interfaces.episode import Controller
from gridpatrol.interfaces.frames import PICTURES, Picture, When
from gridpatrol.interfaces.gain_control import noise_frame
from gridpatrol.perception.inspection.inspectors import DEFAULT, load_inspector
from gridpatrol.perception.models.model import Model
from gridpatrol.perception.models.tensors import NotANumberError
from gridpatrol.perception.segmenters import blank, find_card, load_segmenter
from gridpatrol.scenarios.assets import factories_of
from gridpatrol.scenarios.scenario import Cell
from gridpatrol.scenarios.system import check_goal_is_compact
from gridpatrol.scenarios.tasks.task import System, Task
from gridpatrol.scenarios.wrappers.features import FeatureWrapper
from gridpatrol.scenarios.wrappers.info_keys import InfoKeysWrapper
from gridpatrol.scenarios.wrappers.localizer import has_own_localizer, new_localizer, reads_lap
from gridpatrol.scenarios.wrappers.own_mask import OwnMaskWrapper
from gridpatrol.scenarios.wrappers.pixels import PixelEnv
from gridpatrol.scenarios.wrappers.segmentation import SegmentationWrapper

if TYPE_CHECKING:  # it would bring the drone and its worlds into every task
    from gridpatrol.envs.album import Album

EPISODES_PER_WORLD = 40  # in training
_CONTROLLER_METHODS = {"reset": ("briefing", "seed"), "act": ("observation",)}
LayerHook = Callable[
    [gymnasium.Env, str], gymnasium.Env
]  # wraps each module's layer, given its name


def pictures_read(task: Task, system: System, controller: object = None) -> dict[Picture, When]:
    """Say in which frames each picture is read: by the controller, perception or a localizer."""
    own, wanted = getattr(controller, "pictures_read", {}), system.pictures.model_dump()
    whens = get_args(When)
    if not isinstance(own, Mapping) or any(
        k not in PICTURES or v not in whens for k, v in own.items()
    ):
        raise InputError(
            f"the controller's pictures_read is {own!r}. It must be a dict from any of "
            f"{', '.join(PICTURES)} to one of {', '.join(whens)}."
        )
    for name in (name for name in own if wanted[name] == "never" != own[name]):
        raise InputError(f'"pictures.{name}" is never, but the controller reads that picture.')
    read: dict[Picture, When] = {k: wanted[k] or own.get(k, "always") for k in PICTURES}
    if find_card(system.perception):
        read |= {name: "segmented" for name in PICTURES[:2] if read[name] == "never"}
    is_own = task.localizer_wrapper and has_own_localizer(system)  # which may look while parked
    return read | ({"rgb": "always", "depth_m": "always"} if is_own else {})


def assemble_env(
    cell: Cell,
    split: Split,
    render_mode: str | None = None,
    around: LayerHook = lambda env, _: env,
    fidelity: Fidelity = FULL_FIDELITY,
    controller: object = None,
) -> gymnasium.Env:
    """Only the pictures that are read are drawn, so it helps to give the controller."""
    task, usual = cell.task, cell.template.usual
    segmenter = load_segmenter(usual.perception, task.classes)
    task_env = task.env(cell.template.draw, split, render_mode, fidelity)
    task_env.pictures_read = pictures_read(task, usual, controller)
    env = around(task_env, "simulation")
    if task.localizer_wrapper:
        task_env.set_wrapper_attr("lap_is_read", reads_lap(usual, controller))
        env = around(task.localizer_wrapper(env), "localizer")
    env = SegmentationWrapper(env, segmenter, task.classes)
    env = OwnMaskWrapper(env, controller) if hasattr(controller, "own_mask") else env
    return around(env, "perception")


def assemble_gym_env(
    cell: Cell,
    split: Split,
    fidelity: Fidelity,
    render_mode: str | None = None,
    controller: object = None,
) -> gymnasium.Env:
    """Make the env that a learner is given, which the compact and pixel envs are built on."""
    env = assemble_env(cell, split, render_mode, fidelity=fidelity, controller=controller)
    return InfoKeysWrapper(env, len(cell.task.classes.names))


def assemble_compact_env(
    cell: Cell, split: Split, fidelity: Fidelity, render_mode: str | None = None
) -> FeatureWrapper:
    check_goal_is_compact(cell.template.usual, cell.task)
    assert cell.task.compact is not None
    return FeatureWrapper(assemble_gym_env(cell, split, fidelity, render_mode), cell.task.compact)


def observed_keys(cell: Cell, fidelity: Fidelity = FULL_FIDELITY) -> set[str]:
    """Name the mask and what the sensors give, but for the pictures that are turned off."""
    sensors: Any = cell.task.env(cell.template.draw, "train", None, fidelity).observation_space
    unread = {name for name, when in cell.template.usual.pictures if when == "never"}
    return {"mask", *sensors} - unread


def assemble_pixel_env(
    cell: Cell, split: Split, fidelity: Fidelity, images: ImageSet, render_mode: str | None = None
) -> PixelEnv:
    if cell.task.pixels is None:
        raise InputError(f'{cell.task.name} has no "pixels", so no policy can learn it from them.')
    check_images(images.names, observed_keys(cell, fidelity))
    policy = SimpleNamespace(pictures_read=images.pictures_read_with(cell.task.pixels))
    env = assemble_gym_env(cell, split, fidelity, render_mode, policy)
    return PixelEnv(env, cell.task.pixels, images)


def _ros2_controller(task: Task, system: System, program: Program) -> Any:
    """The topics follow from the env's spaces. Only a stack pays for importing ROS's messages."""
    from gridpatrol.bridges.ros2.controller import Ros2Controller
    from gridpatrol.bridges.ros2.topics import Topics, blank_observation

    env: gymnasium.Env = task.env(lambda _: system, "test")
    env = task.localizer_wrapper(env) if task.localizer_wrapper else env
    env = SegmentationWrapper(env, blank, task.classes)
    topics = Topics(system, blank_observation(env.observation_space), env.action_space)
    return Ros2Controller(program, topics)


def assemble_controller(task: Task, system: System) -> Controller:
    if isinstance(system.controller, Program) and system.controller.ros2:
        return _ros2_controller(task, system, system.controller)
    if isinstance(system.controller, Program):
        return ProgramController(
            system.controller, task.name, factory_kwargs(system.controller_args)
        )
    if card := task.policy_card(system.controller):
        kind = task.pixels if card.pixels else task.compact
        assert kind is not None
        return PolicyController(card, kind, len(task.classes.names))
    if system.controller in task.controllers:
        return task.controllers[system.controller]()
    return make(system.controller, system.controller_args, "controller_args", _CONTROLLER_METHODS)


def inspector_of(system: System, album: "Album") -> str | None:
    """Name an episode's inspector. If the scenario names none, only defects call for one."""
    return getattr(system, "inspector", None) or (DEFAULT if album.defects else None)


def inspect_album(album: "Album", name: str, task: Task) -> None:
    """Have an inspector read an episode's photographs. Only the oracle is shown the truth."""
    if name == "oracle":
        album.inspected = [truth for truth in album.true_findings() if truth.photo]
    elif name == "blank":
        album.inspected = []
    else:
        inspector = load_inspector(name, task.defects)
        album.inspected = [found for photo in album.photographs() for found in inspector(photo)]


def check_parts_fit(cell: Cell) -> None:
    """Raise `InputError` if the parts do not fit. It imports the user's code and runs a model."""
    task, usual = cell.task, cell.template.usual
    check_no_clash(factories_of(cell.template))
    controller = assemble_controller(task, usual)
    getattr(controller, "close", lambda: None)()
    pictures_read(task, usual, controller)
    if isinstance(usual.controller, Program) and usual.controller.ros2:
        _ros2_controller(task, usual, usual.controller).check()
    if (policy := task.policy_card(usual.controller)) and policy.pixels:
        check_images(policy.images, observed_keys(cell))
    if task.localizer_wrapper:
        new_localizer(usual)
    if find_card(usual.perception):
        segmenter = load_segmenter(usual.perception, task.classes)
        with suppress(NotANumberError):  # which each episode will record as its own error
            segmenter(noise_frame(usual.cameras.size_px, usual.cameras.payload.thermal is not None))
    if card := usual.cards().get("inspector"):
        with suppress(NotANumberError):
            Model(card)(noise_frame(usual.cameras.size_px, has_thermal=False))


def parse_split(split: str) -> Split:
    for known in get_args(Split):
        if split.lower() == known:
            return known
    raise InputError(f'the split is "train" or "test", not "{split}".')
