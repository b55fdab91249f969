import cv2
import numpy as np
import pytest
import yaml
from hypothesis import assume, given
from hypothesis import strategies as st
from pycocotools.coco import COCO

import gridpatrol
from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import UP, direction, unit
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.interfaces.inspection import DEFECT_KINDS
from gridpatrol.perception.annotations import category_names, coco_image, yolo_lines
from gridpatrol.sim.worlds.pylon.world import PylonWorldSettings, build_world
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
        assert (steel & (labels == 1)).sum() / (steel | (labels == 1)).sum() > 0.97
        assert (tmp_path / "yolo/images" / name).exists()


@given(st.integers(0, 10_000))
def test_a_polygon_keeps_every_hole_open(seed):
    noise = np.random.default_rng(seed).random((24, 30))
    labels = (noise > 0.3).astype(np.uint8)
    labels[cv2.connectedComponents(labels)[1] != 1] = 0
    assume(labels.sum() >= 3)
    assert np.array_equal(filled(yolo_lines(labels, labels), labels.shape), labels)


def test_a_part_that_is_seen_in_pieces_is_one_polygon_and_its_neighbour_another():
    labels, instances = np.zeros((2, 20, 40), np.uint8)
    labels[2:8, 2:10] = labels[2:8, 14:30] = labels[12:18, 2:10] = 1
    instances[:, :22], instances[:, 22:] = 1, 2
    first, second = (filled([line], labels.shape) for line in yolo_lines(labels, instances))
    assert np.array_equal(second, labels * (instances == 2))
    own = labels * (instances == 1)
    assert (first >= own).all() and (first > own).sum() == 4 + 4  # two bridges over the gaps


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_each_string_is_one_object_with_its_box(pylon_world, render):
    lens = Intrinsics(400, 400, 30)
    middle_m = np.mean([string.centre_m for string in pylon_world.strings], axis=0)
    camera = Camera.looking_at(lens, middle_m + 45 * direction(pylon_world.line_yaw_rad), middle_m)
    seen = render(pylon_world.scene, camera)
    labels = seen.labels * (seen.labels == Outdoor.INSULATOR) * (seen.depths_m < 60)
    boxes = [found["bbox"] for found in coco_image(labels, seen.instances)[1]]
    assert len(boxes) == len(pylon_world.strings)
    for string in pylon_world.strings:
        x, y = camera.project(string.centre_m)[0]
        (height,) = [h for left, top, w, h in boxes if 0 <= x - left < w and 0 <= y - top < h]
        assert height == pytest.approx(string.length_m / 45 * lens.focal_px, rel=0.2)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_defect_is_an_object_of_its_own_and_its_string_stays_whole(render):
    counts = dict.fromkeys(DEFECT_KINDS, 1)
    world = build_world(PylonWorldSettings(defects=counts), Seed(5000, "train"))
    lens, names = Intrinsics(120, 120, 40), [label.name.lower() for label in Outdoor]
    for defect in world.defects:
        outward = unit(defect.place_m * (1, 1, 0)) + 0.3 * UP
        camera = Camera.looking_at(lens, defect.place_m + 2 * outward, defect.place_m)
        seen = render(world.scene, camera)
        image = coco_image(seen.labels * (seen.depths_m < 2.7), seen.instances)
        categories = category_names(names, [image])
        (box,) = [o["bbox"] for o in image[1] if categories[o["category_id"]] == defect.kind]
        assert np.add(box[:2], np.divide(box[2:], 2)) == pytest.approx((60, 60), abs=15)
        if defect.string is not None:
            strings = [o for o in image[1] if o["category_id"] == Outdoor.INSULATOR]
            assert len(strings) == 1 and strings[0]["bbox"][3] > 3 * box[3]
