"""The common form of every label format, and lists of class names."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar
from unicodedata import category, normalize

import numpy as np
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from gridpatrol.errors import InputError, suggestion
from gridpatrol.interfaces.classes import OUTDOOR
from gridpatrol.storage.files import read_bytes, read_text

UNLABELLED = 255
BACKGROUND, IGNORE = "background", "__ignore__"
MAX_JSON_BYTES = 1 << 29
_SYNONYMS = {"_background_": BACKGROUND, "__background__": BACKGROUND, "_ignore_": IGNORE}
Size = tuple[int, int]  # width and height
Coordinate = Annotated[float, Field(ge=-50_000, le=50_000)]
Schema = TypeVar("Schema", bound=BaseModel)


def class_key(name: str) -> str:
    """Normalise a class's name for comparison."""
    key = normalize("NFC", name).strip().lower()
    return _SYNONYMS.get(key, key)


def _check_name(name: str) -> str:
    if not name.strip() or any(category(letter) == "Cc" for letter in name.strip()):
        raise ValueError(f"{name!r} is empty or holds a control character, so it names no class.")
    return name


ClassName = Annotated[str, AfterValidator(_check_name)]


def size_mismatch(path: Path | str, size: Sequence[int], rgb_size: Size) -> InputError:
    given, wanted = (f"{width} x {height}" for width, height in (size, rgb_size))
    return InputError(f"{path}: at {given} it does not fit its RGB picture of {wanted}.")


@dataclass(frozen=True)
class Labels:
    """One frame's labels, which are read only when they are needed."""

    path: Path
    draw: Callable[[Size], np.ndarray]  # given the picture's size; indices into `names`, or 255
    names: Sequence[str] | None  # without them, the indices are taken as they are

    def read(self, size: Size, classes: Sequence[str] | None, count: int) -> np.ndarray:
        """Rasterise the labels as indices into `classes`, of which there are `count`."""
        if len(self.names or ()) > UNLABELLED:
            raise InputError(f"{self.path}: past the limit of {UNLABELLED} classes.")
        drawn, count = self.draw(size), len(self.names) if self.names else count
        if drawn.shape != size[::-1]:
            raise size_mismatch(self.path, drawn.shape[::-1], size)
        invalid = drawn[((drawn >= count) & (drawn != UNLABELLED)) | (drawn < -1)]
        if invalid.size:
            raise InputError(
                f"{self.path}: it holds the label {invalid[0]}, but the classes run from 0 to "
                f"{count - 1}. Name them all in classes.txt."
            )
        indices = drawn.astype(np.uint8)  # LabelMe's -1 becomes 255, and both mean unlabelled
        return self._lookup_table(classes)[indices] if self.names and classes else indices

    def _lookup_table(self, classes: Sequence[str]) -> np.ndarray:
        known = {BACKGROUND: 0, IGNORE: UNLABELLED}
        known |= {class_key(name): index for index, name in enumerate(classes)}
        table = np.full(256, UNLABELLED, np.uint8)
        for index, name in enumerate(self.names or ()):
            if class_key(name) not in known:
                hint = suggestion(name, classes)
                raise InputError(f'{self.path}: "{name}" is not in the list of classes. {hint}')
            table[index] = known[class_key(name)]
        return table


class TrueBox(NamedTuple):
    name: str
    box_px: tuple[float, float, float, float]  # its left, top, right and bottom edges, from 0
    is_crowd: bool = False  # COCO's: it holds many objects, and detections in it are not scored
    is_difficult: bool = False  # VOC's: it need not be found


class FoundBox(NamedTuple):
    name: str
    box_px: tuple[float, float, float, float]
    score: float


@dataclass(frozen=True)
class BoxLabels:
    """One frame's boxes, which are read only when they are needed."""

    path: Path
    read: Callable[[Size], list[TrueBox]]  # given the picture's size
    image_id: int | str | None = None  # in a COCO file


def check_size(path: Path | str, width: int | None, height: int | None, size: Size) -> None:
    """Refuse labels that state another size than their picture's."""
    if (stated := (width or size[0], height or size[1])) != size:
        raise size_mismatch(path, stated, size)


def read_class_names(path: Path) -> tuple[str, ...]:
    """Read one name from each line. LabelMe's lists start with `__ignore__`, which is -1."""
    names = [line.strip() for line in read_text(path).strip().splitlines()]
    names = names[1:] if names and class_key(names[0]) == IGNORE else names
    keys = set(map(class_key, names))
    if not 1 <= len(names) <= UNLABELLED or not all(names) or len(keys) < len(names):
        raise InputError(f"{path}: expected up to 255 different names, one on each line.")
    return tuple(_SYNONYMS.get(name.lower(), name) for name in names)


def order_classes(names: Iterable[str]) -> tuple[str, ...]:
    """Order class names: the background, the outdoor classes, then the rest alphabetically."""
    keys = {BACKGROUND, *map(class_key, names)} - {IGNORE}
    return (*(name for name in OUTDOOR.names if name in keys), *sorted(keys - set(OUTDOOR.names)))


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path, MAX_JSON_BYTES))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: the file is not UTF-8 text. Save it as UTF-8.") from error
    except RecursionError as error:
        raise InputError(f"{path}: the JSON is nested too deeply.") from error


def validate_json(model: type[Schema], value: Any, path: Path) -> Schema:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        cause = first.get("ctx", {}).get("error", f"{first['msg']}.")
        raise InputError(f'{path}: at "{place}": {cause}') from error
