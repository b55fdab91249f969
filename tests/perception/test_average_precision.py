"""`segment` with a detector: average precision, on each tool's boxes."""

import io
import json

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import gridpatrol
from gridpatrol.errors import InputError

DETECTOR = """
import json, pathlib

def make(table):
    rows = json.loads(pathlib.Path(table).read_text())
    return lambda x: rows[int(x.max())]  # a picture's grey level is its number
"""
CARD = """model: lookup.py:make
args: {table: {file: rows.json}}
inputs: {x: {source: rgb, dtype: uint8}}
output: boxes
classes: [Nest, glass]
map: {glass: insulator}
"""


def photo(number=0):
    Image.new("RGB", (200, 100), (number,) * 3).save(stored := io.BytesIO(), "PNG")
    return stored.getvalue()


@pytest.fixture
def detect(write, tmp_path):
    def run(files, rows, given=""):
        for name, content in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            write(content, f"in/{name}")
        write(DETECTOR, "lookup.py"), write(json.dumps(rows), "rows.json")
        return gridpatrol.segment(write(CARD), tmp_path / "in" / given, tmp_path / "out")

    return run


def voc(*objects, width=200):
    edges = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    listed = "".join(
        f"<object><name>{name}</name>{more}<bndbox>{edges.format(*box)}</bndbox></object>"
        for name, box, more in objects
    )
    return (
        f"<annotation><size><width>{width}</width><height>100</height></size>{listed}</annotation>"
    )


FIRST, SECOND = (20, 10, 60, 50), (100, 20, 180, 80)
# Found, false, found: precision is 1 up to half of the recall, and 2/3 from there.
ROWS = [[[*FIRST, 0.9, 1], [0, 80, 9, 99, 0.5, 1], [*SECOND, 0.1, 1]]]
EXPECTED_AP = (51 + 50 * 2 / 3) / 101
VOC = voc(("insulator", FIRST, ""), ("insulator", SECOND, ""))
YOLO = "0 0.2 0.3 0.2 0.4\r\n\n0 0.5 0.2 0.9 0.2 0.9 0.8\n"
SHAPES = [
    {"label": "insulator", "shape_type": "circle", "points": [[40, 30], [60, 30]]},
    {"label": "insulator", "shape_type": "rectangle", "points": [[180, 80], [100, 20]]},
]
COCO_FILE = {
    "images": [{"id": 4, "file_name": "a.png"}],
    "categories": [{"id": 9, "name": "Insulator"}],
    "annotations": [
        {"image_id": 4, "category_id": 9, "bbox": [20, 10, 40, 40]},
        {"image_id": 4, "category_id": 9, "segmentation": [[100, 20, 180, 20, 180, 80, 100, 80]]},
    ],
}
SPLIT = {"images/val/a.png": photo(), "labels/val/a.txt": YOLO}
LAYOUTS = {
    "VOC": {"JPEGImages/a.png": photo(), "Annotations/a.xml": VOC},
    "labelImg": {"a.png": photo(), "a.xml": VOC, "classes.txt": "insulator"},
    "VOC, with a difficult object": {
        "images/a.png": photo(),
        "labels/insulator/a.xml": VOC,
        "labels/hard/a.xml": voc(("insulator", (70, 0, 90, 9), "<difficult>1</difficult>")),
    },
    "LabelMe": {"a.png": photo(), "a.json": json.dumps({"shapes": SHAPES})},
    "COCO": {"images/a.png": photo(), "instances.json": json.dumps(COCO_FILE)},
    "YOLO, flat": {"a.png": photo(), "a.txt": YOLO, "classes.txt": "insulator"},
    "YOLO": {"images/a.png": photo(), "labels/a.txt": YOLO, "data.yaml": "names: [insulator]"},
    "YOLO, split": SPLIT | {"data.yaml": "path: /gone\nval: images/val\nnames: {0: insulator}"},
    "Roboflow's YOLO": {
        "valid/images/a.png": photo(),
        "valid/labels/a.txt": YOLO,
        "data.yaml": "val: ../valid/images\nnames: [glass]",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_tools_boxes_give_the_average_precision_worked_out_by_hand(detect, layout):
    found = detect(LAYOUTS[layout], ROWS)
    assert [found.scores[kind] for kind in ("ap", "ap50", "ar")] == pytest.approx(
        [EXPECTED_AP, EXPECTED_AP, 1]
    )
    assert (found.ignored, found.notes) == (["nest"], [])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.xml": VOC[:-5]}, r"a\.xml: not valid XML"),
        ({"a.xml": voc(("insulator", FIRST, ""), width=100)}, "at 100 x 100 it does not fit"),
        ({"a.xml": voc(("insulator", ("1,5", 2, 3, 4), ""))}, "<bndbox/xmin> should hold a number"),
        ({"a.xml": voc(("isolator", FIRST, ""))}, '"map" it in the card'),
        ({"a.txt": "\n0 20 10 40 40"}, r"a\.txt:2: .* shares of the picture"),
        ({"a.txt": "2 0.5 0.5 0.1 0.1"}, "the classes run from 0 to 1"),
    ],
)
def test_boxes_that_would_mislead_are_refused(detect, tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        detect({"a.png": photo(), **files}, ROWS)
    assert not (tmp_path / "out" / "scores.json").exists()


def pycocotools_scores(truth, detections):
    coco = COCO(str(truth))
    evaluation = COCOeval(coco, coco.loadRes(detections), "bbox")
    evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
    return evaluation.stats[[0, 1, 2, 8]]


def test_the_scores_are_those_of_pycocotools_on_the_users_own_file(detect, tmp_path):
    rng, rows, objects, results = np.random.default_rng(0), [], [], []
    for number in range(12):
        rows.append([])
        for label in rng.integers(3, size=5).tolist():
            box = np.append(rng.integers(10, 40, 2), rng.integers(20, 50, 2))
            about = {"image_id": 50 - number, "category_id": 7 + label}
            crowd = {"iscrowd": int(rng.random() < 0.1), "area": 9, "id": len(objects) + 1}
            objects.append(about | crowd | {"bbox": box.tolist()})
            for _ in range(rng.integers(3) if label < 2 else 0):
                (x, y, w, h), score = (
                    (box + rng.integers(-5, 6, 4)).tolist(),
                    rng.integers(1, 9) / 8,
                )
                rows[-1].append([x, y, x + w, y + h, score, label])
                results.append(about | {"bbox": [x, y, w, h], "score": score})
    whole = {
        "info": {},
        "images": [{"id": 50 - number, "file_name": f"{number}.png"} for number in range(12)],
        "categories": [{"id": 7 + i, "name": n} for i, n in enumerate(["nest", "glass", "bird"])],
        "annotations": objects,
    }
    files = {f"{number}.png": photo(number) for number in range(12)}
    found = detect(files | {"coco.json": json.dumps(whole)}, rows)
    scores = [found.scores[kind] for kind in ("ap", "ap50", "ap75", "ar")]
    assert 0.05 < scores[0] < scores[1] < 0.9 and found.not_predicted == ["bird"]
    for detections in (results, str(tmp_path / "out" / "detections.json")):
        assert scores == pytest.approx(pycocotools_scores(tmp_path / "in/coco.json", detections))


@pytest.mark.slow
def test_a_datasets_own_boxes_score_one(write, tmp_path):
    gridpatrol.dataset("pylon-inspection", frames := tmp_path / "frames", 1, "train")
    whole = json.loads((frames / "coco.json").read_text())
    listed = ((o["bbox"], o["category_id"] - 1) for o in whole["annotations"])
    rows = [[x, y, x + w, y + h, 1, label] for (x, y, w, h), label in listed]
    write(f"make = lambda: lambda x: {rows}", "truth.py")
    classes = [kind["name"] for kind in whole["categories"]]
    card = (
        f"model: truth.py:make\ninputs: {{x: {{source: rgb}}}}\noutput: boxes\nclasses: {classes}"
    )
    assert gridpatrol.segment(write(card), frames, tmp_path / "coco").scores["ap"] == pytest.approx(
        1
    )
    assert gridpatrol.segment(write(card), frames / "yolo", tmp_path / "yolo").scores["ap50"] > 0.7
