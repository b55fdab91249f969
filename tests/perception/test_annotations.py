import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO

import gridpatrol
from gridpatrol.perception.annotations import yolo_lines
from gridpatrol.storage.images import read_channels


def filled(lines, shape):
    labels = np.zeros(shape, np.uint8)
    for kind, *shares in (line.split() for line in lines):
        points = np.array(shares, float).reshape(-1, 2) * shape[::-1]
        assert len(points) >= 3
        cv2.fillPoly(labels, [points.astype(np.int32)], int(kind) + 1)
    return labels


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_datasets_annotations_give_back_its_labels(tmp_path):
    gridpatrol.dataset("pylon-inspection", tmp_path, 2, "test")
    coco = COCO(tmp_path / "coco.json")
    names = yaml.safe_load((tmp_path / "yolo/data.yaml").read_text())["names"]
    assert names[1] == coco.cats[2]["name"] == "insulator"
    assert len(coco.imgs) == 2
    for number, picture in coco.imgs.items():
        name = (tmp_path / picture["file_name"]).name
        labels = read_channels(tmp_path / "labels" / name)
        decoded = sum(coco.annToMask(a) * a["category_id"] for a in coco.imgToAnns[number])
        assert np.array_equal(decoded, labels)
        lines = (tmp_path / "yolo/labels" / name).with_suffix(".txt").read_text().splitlines()
        steel = filled(lines, labels.shape) == 1
        assert (steel & (labels == 1)).sum() / (steel | (labels == 1)).sum() > 0.99
        assert (tmp_path / "yolo/images" / name).exists()


@given(st.integers(0, 10_000))
def test_a_polygon_keeps_every_hole_open(seed):
    noise = np.random.default_rng(seed).random((24, 30))
    labels = (noise > 0.3).astype(np.uint8)
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(labels)
    labels[boxes[pieces, cv2.CC_STAT_AREA] < 3] = 0
    assert np.array_equal(filled(yolo_lines(labels), labels.shape), labels)
