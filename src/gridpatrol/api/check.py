"""`gridpatrol.check`."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gridpatrol.api.check_arm import ArmCheck, check_arm
from gridpatrol.api.check_door import DoorCheck, check_door
from gridpatrol.api.check_robot import RobotCheck, check_robot, robot_kind
from gridpatrol.api.check_room import RoomCheck, check_room
from gridpatrol.config.catalogue import YAML_SUFFIXES
from gridpatrol.config.documents import Node, read_document, resolve_path
from gridpatrol.config.seeds import Seed
from gridpatrol.errors import InputError
from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.frame_folder import FrameFolder
from gridpatrol.perception.labels.labels import FoundBox
from gridpatrol.perception.metrics import confusion_matrix, scores_or_none
from gridpatrol.perception.models.cards import Card
from gridpatrol.perception.models.model import Model
from gridpatrol.perception.segmenters import class_indices, find_card, locate
from gridpatrol.report.check_sheet import write_check_sheet
from gridpatrol.scenarios.scenario import Cell
from gridpatrol.scenarios.suites import as_overrides, read_suite
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.sim.worlds.cabinet.door_file import is_door_file
from gridpatrol.sim.worlds.room.room_file import is_room_file
from gridpatrol.storage.files import reporting_os_errors, write_atomically
from gridpatrol.storage.folders import staged_output

SHEET, TENSORS = "check.png", "inputs.npz"


@dataclass(frozen=True)
class CheckResult:
    card: Card
    classes: ClassSet
    tensors: dict[str, np.ndarray]  # exactly as the model received them
    output_shapes: dict[str, tuple[int, ...]]
    own_mask: np.ndarray  # indices into the card's `own_names`
    mask: np.ndarray  # indices into `classes`
    scores: dict[str, float | None] | None  # on a rendered view
    sheet: Path
    boxes: list[FoundBox] | None = None  # of a detector, by our names


def _read_if_yaml(name: str) -> Node | None:
    with reporting_os_errors(path := resolve_path(name)):
        is_yaml = path.suffix.lower() in YAML_SUFFIXES and path.is_file()
    return read_document(path) if is_yaml else None


def _cell_for(card: Card, name: str, scenario: str | Path | None) -> Cell:
    """Choose the cell to render: by default, of the task that shares most classes with a card."""
    mapped = set(card.settings.mapped_names)
    task = max(TASKS.values(), key=lambda task: len(mapped & set(task.classes.names)))
    card.check_classes(task.classes.names if scenario is None else list(mapped))
    return read_suite(scenario or f"suite:{task.name}", as_overrides(perception=name))[0].cells[0]


def _sample_frame(card: Card, cell: Cell, picture: str | Path | None) -> Frame:
    if picture is None:
        return next(cell.task.stills(cell.template.draw(Seed(0)), Seed(0), "typical"))
    folder = FrameFolder(Path(picture), card.settings.reads_celsius)
    return folder.read_pictures(folder.names[0])


def check(
    card: str | Path,
    out: str | Path | None = None,
    picture: str | Path | None = None,
    scenario: str | Path | None = None,
) -> CheckResult | RobotCheck | ArmCheck | DoorCheck | RoomCheck:
    """Check a card against its model on one frame: a rendered view, or the user's `picture`.

    For a robot's card, work out what the robot can do. For a room, draw its plan and its lap.
    For a door, draw it, and work out what each turn and press does.
    """
    document = _read_if_yaml(str(card))
    for what, is_one, check_it in (
        ("room", is_room_file, check_room),
        ("door", is_door_file, check_door),
    ):
        if document and is_one(document):
            if picture or scenario:
                raise InputError(f"{card} is a {what}, which needs no picture and no scenario.")
            return check_it(str(card), out)
    if kind := robot_kind(str(card)):
        if picture or scenario:
            raise InputError(f"{card} is a robot's card, which needs no picture and no scenario.")
        return (check_arm if kind == "arm" else check_robot)(str(card), out)
    if (found := find_card(name := locate(str(card)))) is None:
        raise InputError(f'"{name}" is no model, and has no card to check.')
    folder = Path(out or Path("runs", f"check-{found.path.stem}"))
    cell = _cell_for(found, name, scenario)
    settings, classes = found.settings, cell.task.classes
    model = Model(found, unused=set(settings.mapped_names) - set(classes.names))
    frame = _sample_frame(found, cell, picture)
    tensors = model.tensors(frame)
    outputs = model.run({key: tensor.copy() for key, tensor in tensors.items()})
    own_mask = model.mask(frame, outputs)
    mask = np.array(class_indices(found, classes.names), np.uint8)[own_mask]
    has_boxes = settings.is_detector or not set(settings.mapped_names) <= set(classes.names)
    names = list(map(settings.mapped, settings.classes))
    boxes = model.boxes(frame, outputs).named(names) if has_boxes else None
    stored = io.BytesIO()
    np.savez(stored, *(), **tensors)  # type: ignore[arg-type]
    with staged_output(folder, replacing="check") as new:
        write_check_sheet(new / SHEET, frame, settings.inputs, tensors, mask, classes.names, boxes)
        write_atomically(new / TENSORS, stored.getvalue())
    matrix = (
        None if frame.labels is None else confusion_matrix(frame.labels, mask, len(classes.names))
    )
    scores = None if matrix is None else scores_or_none(matrix, classes)
    shapes = {key: output.shape for key, output in outputs.items()}
    return CheckResult(
        found, classes, tensors, shapes, own_mask, mask, scores, folder / SHEET, boxes
    )
