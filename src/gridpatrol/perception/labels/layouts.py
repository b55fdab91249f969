"""Finding a dataset's pictures and labels: in a frame folder, or as VOC, LabelMe or COCO."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from gridpatrol.errors import InputError
from gridpatrol.perception.labels.coco import is_coco, read_coco
from gridpatrol.perception.labels.labelme import is_labelme, read_labelme
from gridpatrol.perception.labels.labels import (
    BACKGROUND,
    IGNORE,
    UNLABELLED,
    BoxLabels,
    Labels,
    class_key,
    order_classes,
    read_class_names,
    read_json,
)
from gridpatrol.perception.labels.masks import LABELMAP, Colour, mask_labels, read_labelmap
from gridpatrol.storage import images
from gridpatrol.storage.files import files_in, reporting_os_errors

CLASSES_FILE = "classes.txt"
# Each in lower case, with the preferred name first.
CLASS_LISTS = CLASSES_FILE, "class_names.txt", "label_names.txt", LABELMAP, "labels.txt"
LABEL_FOLDERS = "labels", "segmentationclasspng", "segmentationclass"
JSON_FOLDERS = "annotations", "ann", "labels"
# What annotation tools write beside the labels, which is skipped without a note.
TOOL_OUTPUTS = "segmentation", "imagesets", "visualization", "annotations", "coco.json", "yolo"
ONLY_BOXES = "holds no masks, and boxes score only a detector."


def _entries(folder: Path) -> dict[str, Path]:
    """List a folder by lower-case name, without hidden files."""
    with reporting_os_errors(folder):
        paths = sorted(folder.iterdir())
    return {p.name.lower(): p for p in paths if not p.name.startswith((".", "__MACOSX"))}


def _by_stem(paths: Iterable[Path]) -> dict[str, Path]:
    paths_by_stem: dict[str, Path] = {}
    for path in paths:
        if paths_by_stem.setdefault(path.stem, path) != path:
            raise InputError(
                f"{path}: {paths_by_stem[path.stem].name} has the same name. Rename one."
            )
    return paths_by_stem


def pictures_in(folder: Path | None) -> dict[str, Path]:
    return _by_stem(files_in(folder, images.SUFFIXES) if folder else [])


@dataclass
class Layout:
    root: Path
    parts: dict[str, Path] = field(default_factory=dict)  # the root's `_entries`
    pictures: dict[str, Path] = field(default_factory=dict)  # a LabelMe file may hold its own
    labels: dict[str, Labels] = field(default_factory=dict)
    classes: tuple[str, ...] | None = None
    classes_from: Path | None = None
    notes: list[str] = field(default_factory=list)
    coco: tuple[Path, object] | None = None  # the file that was read, and its content
    # These three are filled in only for a detector.
    boxes: dict[str, BoxLabels] = field(default_factory=dict)
    box_classes: dict[str, int | str] = field(default_factory=dict)  # with the labels' own ids
    box_files: set[Path] = field(default_factory=set)  # others that were read for them

    def first(self, names: Iterable[str]) -> Path | None:
        return next((self.parts[name] for name in names if name in self.parts), None)


def _add_masks(layout: Layout, paths: dict[str, Path]) -> None:
    names, colours = _add_classes(layout)
    for name, path in paths.items():
        if name not in layout.pictures:
            raise InputError(f"{path}: there is no RGB picture of the same name.")
        layout.labels[name] = mask_labels(path, names, colours)


def _add_classes(layout: Layout) -> tuple[tuple[str, ...] | None, dict[Colour, int] | None]:
    """Read the class list into the layout. Give it as masks are numbered, with any colours."""
    if not (listing := layout.first(CLASS_LISTS)):
        return None, None
    is_map = listing.name.lower() == LABELMAP
    names, colours = read_labelmap(listing) if is_map else (read_class_names(listing), None)
    layout.classes = tuple(name for name in names if class_key(name) != IGNORE)
    layout.classes_from = listing
    return names, colours


def _add_labelme_exports(layout: Layout) -> None:
    """Add the folders of `labelme_export_json`, each of which numbers its own classes."""
    for folder in (layout.root, *layout.parts.values()):
        if (listing := folder / "label_names.txt").is_file():
            name = folder.resolve().name.removesuffix("_json")
            layout.pictures[name] = folder / "img.png"
            layout.labels[name] = mask_labels(folder / "label.png", read_class_names(listing))


def find_coco_picture(layout: Layout, file: Path, written: str) -> Path:
    """Find a picture that is named from the root, from its folder, or as on another machine."""
    steps, subset = PureWindowsPath(written).parts, file.stem.rpartition("_")[2]
    usual = "images", "jpegimages", "rgb", "data"
    folders = [layout.root, *(layout.parts[name] for name in usual if name in layout.parts)]
    for first in range(len(steps)):
        if (tail := Path(*steps[first:])).is_absolute() or ".." in tail.parts:
            continue
        for path in (folder / middle / tail for folder in folders for middle in (subset, "")):
            with reporting_os_errors(path):
                if path.is_file():
                    return path
    raise InputError(f'{file}: its picture "{written}" is not in {layout.root}.')


def _add_coco(layout: Layout, file: Path, value: object) -> None:
    listed = [(find_coco_picture(layout, file, n), labels) for n, labels in read_coco(file, value)]
    layout.pictures = _by_stem(sorted({*layout.pictures.values(), *(path for path, _ in listed)}))
    layout.labels = {path.stem: labels for path, labels in listed if labels}
    layout.coco = file, value
    if not layout.labels:
        layout.notes.append(f"{file.name} {ONLY_BOXES}")


def _add_json(layout: Layout, folders: Iterable[Path | None]) -> None:
    coco: list[tuple[Path, object]] = []
    for path in (p for f in folders if f and f.is_dir() for p in files_in(f, [".json"])):
        try:
            value = read_json(path)
        except InputError:
            name = str(path.relative_to(layout.root)).lower()
            if path.stem in layout.pictures or re.search("annotation|coco|instances", name):
                raise
            layout.notes.append(f"{path.name} is not valid JSON, so it gives no labels.")
            continue
        if is_coco(value):
            coco.append((path, value))
        elif is_labelme(value):
            written, labels = read_labelme(path, value)
            known = [n for n in (path.stem, PureWindowsPath(written).stem) if n in layout.pictures]
            if (name := [*known, path.stem][0]) in layout.labels:
                raise InputError(f"{path}: {layout.labels[name].path} labels the same picture.")
            layout.pictures.setdefault(name, path)
            layout.labels[name] = labels
    if len(coco) > 1 and not layout.labels:
        raise InputError(
            f"{layout.root}: it has several COCO files. Give one in place of the folder: "
            f"{', '.join(str(path) for path, _ in coco)}."
        )
    if coco and not layout.labels:
        _add_coco(layout, *coco[0])


def _resolve_classes(layout: Layout) -> None:
    """Set the classes of named labels: from a list, with the background added, or as found."""
    _add_classes(layout)
    if layout.classes:
        listed = [name for name in layout.classes if class_key(name) != BACKGROUND]
        layout.classes = (BACKGROUND, *listed)
    else:
        names = order_classes(n for labels in layout.labels.values() for n in labels.names or ())
        layout.classes, layout.classes_from = names if len(names) > 1 else None, layout.root


def _from_folder(root: Path) -> Layout:
    layout = Layout(root, _entries(root))
    folder = layout.first(("rgb", "jpegimages")) or root
    if "label_names.txt" not in layout.parts:
        layout.pictures = pictures_in(folder)
    if not layout.pictures and (other := layout.first(("images", "img"))):
        layout.pictures = pictures_in(folder := other)
    if masks := pictures_in(layout.first(LABEL_FOLDERS)):
        _add_masks(layout, masks)
    else:
        _add_json(layout, dict.fromkeys([root, folder, *map(layout.parts.get, JSON_FOLDERS)]))
        if not layout.labels:
            _add_labelme_exports(layout)
        if layout.labels:
            _resolve_classes(layout)
        elif CLASSES_FILE in layout.parts:
            _add_classes(layout)
    inner = list(layout.parts.values())
    if not layout.pictures and len(inner) == 1 and inner[0].name.lower().startswith("voc"):
        return _from_folder(inner[0])  # as in VOCdevkit/VOC2012
    if not layout.pictures:
        raise InputError(f"{folder}: there are no pictures in this folder.")
    return layout


def _from_coco_file(path: Path) -> Layout:
    if not is_coco(value := read_json(path)):
        raise InputError(f"{path}: not a COCO file. For LabelMe's files, give their folder.")
    root = path.absolute().parent
    root = root.parent if root.name.lower() == "annotations" else root
    layout = Layout(root, _entries(root))
    _add_coco(layout, path, value)
    _resolve_classes(layout)
    if not layout.pictures:
        raise InputError(f"{path}: it lists no pictures.")
    return layout


def find_pictures(path: Path) -> Layout:
    """Find the pictures of a folder, a COCO file or one photo, with any masks and classes."""
    with reporting_os_errors(path):
        is_file = path.is_file()
    if is_file and path.suffix.lower() != ".json":
        return Layout(path, pictures={path.stem: path})
    return _from_coco_file(path) if is_file else _from_folder(path)


def find_layout(path: Path) -> Layout:
    """Find pictures and masks, and refuse a list of classes that no mask could use."""
    layout = find_pictures(path)
    if layout.classes and not 2 <= len(layout.classes) <= UNLABELLED:
        raise InputError(f"{layout.classes_from}: expected 2 to 255 classes, with the background.")
    return layout
