import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

import gridpatrol
from gridpatrol.errors import InputError
from gridpatrol.perception.frame_folder import FrameFolder

NAMES = ("background", "pylon", "insulator")
TRUTH = np.zeros((12, 16), np.uint8)
TRUTH[2:10, 2:8], TRUTH[4:6, 4:7] = 1, 2
VOC = np.array([[0, 0, 0], [128, 0, 0], [0, 128, 0]], np.uint8)


def png(pixels, palette=None):
    image, stored = Image.fromarray(pixels), io.BytesIO()
    if palette is not None:
        image.putpalette(palette.ravel().tolist())
    image.save(stored, "PNG")
    return stored.getvalue()


PHOTO = png(np.zeros((12, 16, 3), np.uint8))
SHAPES = [
    {"label": "Pylon ", "points": [[2, 2], [7, 2], [7, 9], [2, 9]]},
    {"label": "insulator", "points": [[6, 5], [4, 4]], "shape_type": "rectangle"},
]


def labelme(shapes=SHAPES, **more):
    about = {"imagePath": "..\\a.png", "imageData": None, "imageWidth": 16, "imageHeight": 12}
    return json.dumps({"version": "5.5.0", "shapes": shapes, **about, **more})


def coco(name="a.png", insulator=None, **more):
    runs = {"size": [12, 16], "counts": [52, 2, 10, 2, 10, 2, 114]}
    objects = [
        {
            "image_id": 0,
            "category_id": 7,
            "segmentation": runs if insulator is None else insulator,
            **more,
        },
        {"image_id": 0, "category_id": 90, "segmentation": [[2, 2, 8, 2, 8, 10, 2, 10]]},
    ]
    kinds = [
        {"id": 0, "name": "towers"},
        {"id": 7, "name": "insulator"},
        {"id": 90, "name": "pylon", "supercategory": "towers"},
    ]
    pictures = [{"id": 0, "file_name": name, "width": 16, "height": 12}]
    return json.dumps({"images": pictures, "annotations": objects, "categories": kinds})


@pytest.fixture
def folder_of(tmp_path):
    def make(files):
        for name, content in files.items():
            (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "in"

    return make


def labels_of(path, name="a"):
    folder = FrameFolder(path)
    return folder.read(name, len(folder.classes)).labels


LAYOUTS = {
    "LabelMe": {"a.png": PHOTO, "a.json": labelme()},
    "LabelMe, with its list": {
        "images/a.png": PHOTO,
        "annotations/a.json": labelme(),
        "labels.txt": "__ignore__\n_background_\npylon\ninsulator",
    },
    "LabelMe's files alone": {"a.json": labelme(imageData=base64.b64encode(PHOTO).decode())},
    "labelme_export_json": {
        "a_json/img.png": PHOTO,
        "a_json/label.png": png(np.uint8([0, 2, 1])[TRUTH], VOC),
        "a_json/label_viz.png": PHOTO,
        "a_json/label_names.txt": "_background_\ninsulator\npylon\n",
    },
    "labelme2voc": {
        "JPEGImages/a.png": PHOTO,
        "SegmentationClass/a.png": png(TRUTH, VOC),
        "SegmentationClassVisualization/a.png": PHOTO,
        "class_names.txt": "_background_\npylon\ninsulator",
    },
    "an older labelme2voc": {
        "JPEGImages/a.png": PHOTO,
        "SegmentationClass/a.npy": b"",
        "SegmentationClassPNG/a.png": png(TRUTH, VOC),
        "class_names.txt": "_background_\r\npylon\r\ninsulator",
    },
    "VOC in colour": {
        "VOC2012/JPEGImages/a.png": PHOTO,
        "VOC2012/SegmentationClass/a.png": png(VOC[TRUTH]),
        "VOC2012/classes.txt": "\n".join(NAMES),
    },
    "CVAT's VOC": {
        "JPEGImages/a.png": PHOTO,
        "SegmentationClass/a.png": png(np.uint8([[0, 0, 0], [9, 9, 9], [250, 50, 83]])[TRUTH]),
        "labelmap.txt": "# label:rgb\npylon:9,9,9::\nbackground:0,0,0::\ninsulator:250,50,83::",
    },
    "COCO beside its pictures": {"a.png": PHOTO, "_annotations.coco.json": coco()},
    "COCO with packed runs": {
        "JPEGImages/a.png": PHOTO,
        "annotations.json": coco("JPEGImages\\a.png", {"size": [12, 16], "counts": "d12:000X3"}),
    },
    "COCO's own": {"val2017/a.png": PHOTO, "annotations/instances_val2017.json": coco()},
    "CVAT's COCO": {"images/default/a.png": PHOTO, "annotations/instances_default.json": coco()},
    "COCO from another machine": {"images/a.png": PHOTO, "result.json": coco("C:\\up\\a.png")},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_tools_folder_gives_the_same_labels(folder_of, layout):
    folder = FrameFolder(folder_of(LAYOUTS[layout]))
    assert (folder.names, folder.classes, folder.notes()) == (["a"], NAMES, [])
    assert np.array_equal(folder.read("a", 3).labels, TRUTH)


def test_one_export_and_one_of_several_coco_files_can_be_given(folder_of):
    export = folder_of(LAYOUTS["labelme_export_json"]) / "a_json"
    named = np.array(FrameFolder(export).classes)[labels_of(export)]
    assert np.array_equal(named, np.array(NAMES)[TRUTH])
    root = folder_of(LAYOUTS["COCO's own"] | {"annotations/instances_train2017.json": coco()})
    with pytest.raises(InputError, match="several COCO files"):
        FrameFolder(root)
    assert np.array_equal(labels_of(root / "annotations/instances_val2017.json"), TRUTH)


def test_each_of_labelmes_shapes_covers_its_area(folder_of):
    patch = base64.b64encode(png(255 * np.eye(8, dtype=np.uint8))).decode()
    shapes = [
        {"label": "a", "shape_type": "circle", "points": [[30, 30], [42, 46]]},
        {"label": "b", "shape_type": "linestrip", "points": [[70, 10], [70, 90]]},
        {"label": "c", "shape_type": "mask", "points": [[5, 80], [12, 87]], "mask": patch},
        {"label": "__ignore__", "shape_type": "rectangle", "points": [[90, 0], [120, 9]]},
    ]
    text = labelme(shapes, imageWidth=100, imageHeight=100)
    labels = labels_of(folder_of({"a.png": png(np.zeros((100, 100), np.uint8)), "a.json": text}))
    areas = np.bincount(labels.ravel())[[1, 2, 3, 255]]
    np.testing.assert_allclose(areas, [np.pi * 20**2, 10 * 80, 8, 100], rtol=0.06)
    assert labels[87, 12] == 3


def test_a_box_without_a_mask_is_not_scored(folder_of):
    labels = labels_of(
        folder_of({"a.png": PHOTO, "c.json": coco(insulator=[], bbox=[10, 0, 4, 3])})
    )
    assert (labels[:3, 10:14] == 255).all() and np.sum(labels == 255) == 12


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.json": labelme()[:-9]}, r"a\.json:1: not valid JSON"),
        ({"a.json": labelme(imageWidth=12, imageHeight=16)}, "at 12 x 16 it does not fit"),
        ({"a.json": labelme([{"label": "x", "points": [[1, 1]]}])}, 'polygon of "x" is incomplete'),
        ({"a.json": labelme(), "classes.txt": "pylon\ninsulators"}, 'Did you mean "insulators"'),
        ({"c.json": coco("b.png")}, 'its picture "b.png" is not in'),
        ({"c.json": coco(category_id=3)}, "no such image or category"),
        ({"c.json": coco(insulator={"size": [12, 16], "counts": [5, 5]})}, "code .* is damaged"),
        ({"c.json": coco(insulator={"size": [12, 16], "counts": "ooo0"})}, "code .* is damaged"),
        ({"c.json": coco(insulator={"size": [12, 16], "counts": "55"})}, "code .* is damaged"),
        ({"c.json": coco(insulator=[[0, 0, 1e9, 0, 5, 5]])}, r"annotations\.0\.segmentation"),
    ],
)
def test_labels_that_would_mislead_are_refused(folder_of, files, message):
    with pytest.raises(InputError, match=message):
        labels_of(folder_of({"a.png": PHOTO, **files}))


def test_labelmes_background_is_the_models(folder_of, tmp_path):
    found = gridpatrol.segment("rgb-only", folder_of(LAYOUTS["labelme2voc"]), tmp_path / "out")
    assert (found.ignored, found.not_predicted) == (["damper", "hardware", "conductor"], [])


def test_the_oracle_scores_one_beside_unlabelled_pixels(folder_of, tmp_path):
    labels = TRUTH.copy()
    labels[0] = 255
    root = folder_of({"rgb/a.png": PHOTO, "labels/a.png": png(labels)})
    assert gridpatrol.segment("oracle", root, tmp_path / "out").scores["miou"] == 1
