"""Finding an inspector by its name or card, and placing what it sees in the world."""

from collections.abc import Callable, Container, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from gridpatrol.config.documents import resolve_path
from gridpatrol.errors import InputError, suggestion
from gridpatrol.geometry.transforms import as_vec
from gridpatrol.interfaces.frames import Frame
from gridpatrol.interfaces.inspection import DefectFinding, Photograph
from gridpatrol.perception.inspection.discs import KINDS, DiscReader, StringReading
from gridpatrol.perception.labels.labels import FoundBox
from gridpatrol.perception.models.cards import Card
from gridpatrol.perception.models.model import Model
from gridpatrol.perception.segmenters import BASELINES, find_card, locate

Inspector = Callable[[Photograph], list[DefectFinding]]
DEFAULT = "default"
BUILT_IN = DEFAULT, *BASELINES
# The longer side of a box, by which to judge its range in a photograph that shows no string.
USUAL_SIZES_M = {"missing_disc": 0.3, "broken_disc": 0.3, "missing_damper": 0.5, "nest": 0.8}
OTHER_SIZE_M = 0.5


def locate_inspector(name: str, kinds: Sequence[str], others: Sequence[str]) -> str:
    """Resolve a name to a built-in's, or to the path of a card that knows one of the `kinds`.

    The card's remaining classes must be among `others`, so that none is misspelt unnoticed.
    """
    if (built_in := name.strip().lower()) in BUILT_IN:
        return built_in
    if not (Path(name).suffix or resolve_path(name).exists()):
        raise InputError(f'"{name}" is neither built in nor a card. {suggestion(name, BUILT_IN)}')
    card = find_card(found := locate(name))
    assert card is not None
    card.check_classes([*kinds, *others])
    if not set(kinds) & set(card.settings.mapped_names):
        raise card.error("classes", f'has no kind of defect. "map" some to: {", ".join(kinds)}.')
    return found


def unreported_notes(name: str | None, kinds: Sequence[str], required: Container[str]) -> list[str]:
    """Name each of a world's `kinds` whose recall is required, and that the inspector lacks."""
    if (name := name or DEFAULT) in BASELINES:
        return []
    card = None if name == DEFAULT else find_card(name)
    known = card.settings.mapped_names if card else KINDS
    return [
        f'"{metric}" is required, but the inspector does not know "{kind}". Only a controller '
        'can report it, unless "inspector" names a model card that has it.'
        for kind in kinds
        for metric in (f"defect_recall.{kind}", "defect_recall")
        if kind not in known and metric in required
    ]


def _place(box: FoundBox, photo: Photograph, strings: Sequence[StringReading]) -> DefectFinding:
    """Place a box along its ray, as far off as the string nearest to it in the picture."""
    corners_px = np.reshape(box.box_px, (2, 2))
    centre_px = corners_px.mean(axis=0) - 0.5
    m_per_px = USUAL_SIZES_M.get(box.name, OTHER_SIZE_M) / np.ptp(corners_px, axis=0).max()
    if strings:
        m_per_px = min(strings, key=lambda string: string.column.gap_px(centre_px)).m_per_px
    camera = photo.camera
    place_m = camera.position_m + m_per_px * camera.lens.focal_px * camera.rays(centre_px)
    return DefectFinding(box.name, as_vec(place_m), photo.number, box.box_px, box.score)


def _default_inspector(kinds: Sequence[str]) -> Inspector:
    reader = DiscReader()

    def inspect(photo: Photograph) -> list[DefectFinding]:
        found = ((box, string) for string in reader(photo.rgb) for box in string.defects)
        return [_place(box, photo, [string]) for box, string in found if box.name in kinds]

    return inspect


def _card_inspector(card: Card, kinds: Sequence[str]) -> Inspector:
    names = list(map(card.settings.mapped, card.settings.classes))
    model, reader = Model(card, unused=set(names) - set(kinds)), cache(DiscReader)

    def inspect(photo: Photograph) -> list[DefectFinding]:
        frame = Frame(photo.rgb)
        boxes = model.boxes(frame, model.run(model.tensors(frame))).named(names)
        defects = [box for box in boxes if box.name in kinds]
        strings = reader()(photo.rgb) if defects else []
        return [_place(box, photo, strings) for box in defects]

    return inspect


def load_inspector(name: str, kinds: Sequence[str]) -> Inspector:
    """Load the default inspector or a card's, to report these kinds of defect."""
    card = None if name == DEFAULT else find_card(name)
    return _card_inspector(card, kinds) if card else _default_inspector(kinds)
