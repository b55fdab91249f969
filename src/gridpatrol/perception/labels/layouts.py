"""Finding the pictures and labels in a folder: ours, VOC's, LabelMe's or COCO's."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from gridpatrol.errors import InputError
from gridpatrol.perception.labels.coco import is_coco, read_coco
from gridpatrol.perception.labels.label_pictures import (
    LABELMAP,
    Colour,
    picture_labels,
    read_labelmap,
)
from gridpatrol.perception.labels.labelme import is_labelme, read_labelme
from gridpatrol.perception.labels.labels import (
    BACKGROUND,
    IGNORE,
    UNLABELLED,
    Labels,
    class_key,
    classes_among,
    read_json,
    read_names,
)
from gridpatrol.storage import images
from gridpatrol.storage.files import files_in, reporting_os_errors

CLASSES_FILE = "classes.txt"
# Each in lower case, with the preferred name first.
CLASS_LISTS = CLASSES_FILE, "class_names.txt", "label_names.txt", LABELMAP, "labels.txt"
LABEL_FOLDERS = "labels", "segmentationclasspng", "segmentationclass"
JSON_FOLDERS = "annotations", "ann", "labels"
# What the tools write beside those, which needs no remark.
BY_PRODUCTS = "segmentation", "imagesets", "visualization", "annotations", "coco.json", "yolo"


def entries(folder: Path) -> dict[str, Path]:
    """What a folder holds, by name in lower case, without hidden files."""
    with reporting_os_errors(folder):
        paths = sorted(folder.iterdir())
    return {
        path.name.lower(): path for path in paths if not path.name.startswith((".", "__MACOSX"))
    }


def by_stem(paths: Iterable[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in paths:
        if found.setdefault(path.stem, path) != path:
            raise InputError(f"{path}: {found[path.stem].name} has the same name. Rename one.")
    return found


def pictures_in(folder: Path | None) -> dict[str, Path]:
    return by_stem(files_in(folder, images.SUFFIXES) if folder else [])


@dataclass
class Layout:
    root: Path
    parts: dict[str, Path] = field(default_factory=dict)  # the root's `entries`
    pictures: dict[str, Path] = field(default_factory=dict)  # a LabelMe file may hold its own
    labels: dict[str, Labels] = field(default_factory=dict)
    classes: tuple[str, ...] | None = None
    classes_from: Path | None = None
    notes: list[str] = field(default_factory=list)

    def first(self, names: Iterable[str]) -> Path | None:
        return next((self.parts[name] for name in names if name in self.parts), None)


def _add_label_pictures(found: Layout, paths: dict[str, Path]) -> None:
    names, colours = _add_classes(found)
    for name, path in paths.items():
        if name not in found.pictures:
            raise InputError(f"{path}: there is no RGB picture of the same name.")
        found.labels[name] = picture_labels(path, names, colours)


def _add_classes(found: Layout) -> tuple[tuple[str, ...] | None, dict[Colour, int] | None]:
    """Gives the list as it stands, by which label pictures are numbered, and any colours."""
    if not (listing := found.first(CLASS_LISTS)):
        return None, None
    is_map = listing.name.lower() == LABELMAP
    names, colours = read_labelmap(listing) if is_map else (read_names(listing), None)
    found.classes = tuple(name for name in names if class_key(name) != IGNORE)
    found.classes_from = listing
    return names, colours


def _add_exports(found: Layout) -> None:
    """The folders of `labelme_export_json`, each of which numbers its classes in its own way."""
    for folder in (found.root, *found.parts.values()):
        if (listing := folder / "label_names.txt").is_file():
            name = folder.resolve().name.removesuffix("_json")
            found.pictures[name] = folder / "img.png"
            found.labels[name] = picture_labels(folder / "label.png", read_names(listing))


def _coco_picture(found: Layout, file: Path, written: str) -> Path:
    """Tools name a picture from the root, from its own folder, or as on another machine."""
    steps, subset = PureWindowsPath(written).parts, file.stem.rpartition("_")[2]
    homes = [
        found.root,
        *(found.parts[n] for n in ("images", "jpegimages", "rgb", "data") if n in found.parts),
    ]
    for first in range(len(steps)):
        if (tail := Path(*steps[first:])).is_absolute() or ".." in tail.parts:
            continue
        for path in (home / middle / tail for home in homes for middle in (subset, "")):
            with reporting_os_errors(path):
                if path.is_file():
                    return path
    raise InputError(f'{file}: its picture "{written}" is not in {found.root}.')


def _add_coco(found: Layout, file: Path, value: object) -> None:
    listed = [(_coco_picture(found, file, name), own) for name, own in read_coco(file, value)]
    found.pictures = by_stem(sorted({*found.pictures.values(), *(path for path, _ in listed)}))
    found.labels = {path.stem: labels for path, labels in listed if labels}
    if not found.labels:
        found.notes.append(f"{file.name} holds no masks, and boxes give no score.")


def _add_json(found: Layout, homes: Iterable[Path | None]) -> None:
    coco: list[tuple[Path, object]] = []
    for path in (p for home in homes if home and home.is_dir() for p in files_in(home, [".json"])):
        try:
            value = read_json(path)
        except InputError:
            name = str(path.relative_to(found.root)).lower()
            if path.stem in found.pictures or re.search("annotation|coco|instances", name):
                raise
            found.notes.append(f"{path.name} is not valid JSON, so it gives no labels.")
            continue
        if is_coco(value):
            coco.append((path, value))
        elif is_labelme(value):
            written, labels = read_labelme(path, value)
            known = [n for n in (path.stem, PureWindowsPath(written).stem) if n in found.pictures]
            if (name := [*known, path.stem][0]) in found.labels:
                raise InputError(f"{path}: {found.labels[name].path} labels the same picture.")
            found.pictures.setdefault(name, path)
            found.labels[name] = labels
    if len(coco) > 1 and not found.labels:
        raise InputError(
            f"{found.root}: it has several COCO files. Give one in place of the folder: "
            f"{', '.join(str(path) for path, _ in coco)}."
        )
    if coco and not found.labels:
        _add_coco(found, *coco[0])


def _name_classes(found: Layout) -> None:
    """For labels that go by name: a list is optional, and need not name the background."""
    _add_classes(found)
    if found.classes:
        listed = [name for name in found.classes if class_key(name) != BACKGROUND]
        found.classes = (BACKGROUND, *listed)
    else:
        names = classes_among(name for own in found.labels.values() for name in own.names or ())
        found.classes, found.classes_from = names if len(names) > 1 else None, found.root


def _from_folder(root: Path) -> Layout:
    found = Layout(root, entries(root))
    home = found.first(("rgb", "jpegimages")) or root
    if "label_names.txt" not in found.parts:
        found.pictures = pictures_in(home)
    if not found.pictures and (other := found.first(("images", "img"))):
        found.pictures = pictures_in(home := other)
    if masks := pictures_in(found.first(LABEL_FOLDERS)):
        _add_label_pictures(found, masks)
    else:
        _add_json(found, dict.fromkeys([root, home, *map(found.parts.get, JSON_FOLDERS)]))
        if not found.labels:
            _add_exports(found)
        if found.labels:
            _name_classes(found)
        elif CLASSES_FILE in found.parts:
            _add_classes(found)
    inner = list(found.parts.values())
    if not found.pictures and len(inner) == 1 and inner[0].name.lower().startswith("voc"):
        return _from_folder(inner[0])  # as in VOCdevkit/VOC2012
    if not found.pictures:
        raise InputError(f"{home}: there are no pictures in this folder.")
    return found


def _from_coco_file(path: Path) -> Layout:
    if not is_coco(value := read_json(path)):
        raise InputError(f"{path}: not a COCO file. For LabelMe's files, give their folder.")
    root = path.absolute().parent
    root = root.parent if root.name.lower() == "annotations" else root
    found = Layout(root, entries(root))
    _add_coco(found, path, value)
    _name_classes(found)
    if not found.pictures:
        raise InputError(f"{path}: it lists no pictures.")
    return found


def find_layout(path: Path) -> Layout:
    """Of a folder, a COCO file or one photo."""
    with reporting_os_errors(path):
        is_file = path.is_file()
    if is_file and path.suffix.lower() != ".json":
        return Layout(path, pictures={path.stem: path})
    found = _from_coco_file(path) if is_file else _from_folder(path)
    if found.classes and not 2 <= len(found.classes) <= UNLABELLED:
        raise InputError(f"{found.classes_from}: expected 2 to 255 classes, with the background.")
    return found
