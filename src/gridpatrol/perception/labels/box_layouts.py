"""Finding a dataset's pictures and boxes: as COCO, VOC, LabelMe or YOLO."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gridpatrol.config.catalogue import YAML_SUFFIXES
from gridpatrol.perception.annotations import COCO_FILE
from gridpatrol.perception.labels import layouts, yolo
from gridpatrol.perception.labels.coco import is_coco, read_coco_boxes
from gridpatrol.perception.labels.labelme import read_labelme_boxes
from gridpatrol.perception.labels.labels import BACKGROUND, read_class_names, read_json
from gridpatrol.perception.labels.layouts import Layout
from gridpatrol.perception.labels.voc import read_voc
from gridpatrol.storage.files import files_in, reporting_os_errors

NAME_LISTS = layouts.CLASSES_FILE, "obj.names", "classes.names", "_darknet.labels"


def _add_coco(layout: Layout) -> None:
    if layout.coco is None and (file := layout.parts.get(COCO_FILE)):  # beside a dataset's masks
        layout.coco = (file, value) if is_coco(value := read_json(file)) else None
    if layout.coco:
        listed, layout.box_classes = read_coco_boxes(*layout.coco)
        for written, boxes in listed.items():
            layout.boxes[layouts.find_coco_picture(layout, layout.coco[0], written).stem] = boxes


def _add_labelme(layout: Layout) -> None:
    for name, labels in layout.labels.items():
        if labels.path.suffix.lower() == ".json":
            layout.boxes[name] = read_labelme_boxes(labels.path)
            layout.box_classes = {n: i for i, n in enumerate(layout.classes or ()) if i}


def _add_voc(layout: Layout, pictures: Path) -> None:
    """A picture may have a file in each of several subfolders, such as one for each class."""
    paths, names = defaultdict(list), set[str]()
    folders = [layout.parts[name] for name in layouts.JSON_FOLDERS if name in layout.parts]
    folders += [inner for folder in folders for inner in sorted(folder.glob("[!.]*/"))]
    for folder in dict.fromkeys((pictures, layout.root, *folders)):
        for path in files_in(folder, [".xml"]) if folder.is_dir() else ():
            if path.stem in layout.pictures:
                paths[path.stem].append(path)
    for name, own in paths.items():
        layout.boxes[name], found = read_voc(own)
        names.update(found)
        layout.box_files.update(own)
    layout.box_classes = {name: index for index, name in enumerate(sorted(names), 1)}


def _yolo_names(folders: Sequence[Path]) -> tuple[Path, Sequence[str]] | None:
    for path in (folder / name for name in (*yolo.DATA_FILES, *NAME_LISTS) for folder in folders):
        if path.is_file():
            read = yolo.read_names if path.name in yolo.DATA_FILES else read_class_names
            return path, read(path)
    return None


def _add_yolo(layout: Layout, pictures: Path, data: Path | None, own: Sequence[str]) -> None:
    for folder in (yolo.labels_folder(pictures), layout.parts.get("labels"), pictures):
        if folder and any((folder / f"{name}.txt").is_file() for name in layout.pictures):
            break
    else:
        return
    near = [folder, pictures, *pictures.parents[:2]]
    if listed := (data, yolo.read_names(data)) if data else _yolo_names(near):
        layout.box_files.add(listed[0])
    else:
        layout.notes.append("No data.yaml or classes.txt names the classes: they are the model's.")
    names = listed[1] if listed else own
    layout.boxes = {name: yolo.read_yolo(folder / f"{name}.txt", names) for name in layout.pictures}
    layout.box_classes = {name: index for index, name in enumerate(names)}


def _data_file(path: Path) -> Path | None:
    """Find the `data.yaml` that is given, or that heads a folder whose pictures are in splits."""
    if not path.is_dir():
        return path if path.suffix.lower() in YAML_SUFFIXES else None
    has_pictures = any(f.is_dir() and layouts.pictures_in(f) for f in (path, path / "images"))
    found = (path / name for name in yolo.DATA_FILES if (path / name).is_file())
    return None if has_pictures else next(found, None)


def find_box_layout(path: Path, own_classes: Sequence[str]) -> Layout:
    """Find pictures and their boxes. YOLO's labels that no file names have `own_classes`."""
    with reporting_os_errors(path):
        data = _data_file(path := path.absolute())
        layout = layouts.find_pictures(yolo.validation_folder(data) if data else path)
        pictures = next(iter(layout.pictures.values())).parent
        if not data:
            _add_coco(layout)
        if not data and not layout.boxes:
            _add_labelme(layout)
        if not data and not layout.boxes and path.is_dir():
            _add_voc(layout, pictures)
        if not layout.boxes and (data or path.is_dir()):
            _add_yolo(layout, pictures, data, own_classes)
    if layout.labels and not layout.boxes:
        layout.notes.append("The labels are masks, and a detector is scored against boxes.")
    layout.box_classes.pop(BACKGROUND, None)
    notes = [note for note in layout.notes if not note.endswith(layouts.ONLY_BOXES)]
    return replace(layout, notes=notes)
