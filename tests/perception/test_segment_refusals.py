"""`segment` blames the right frame or class when a folder's labels do not fit."""

import json

import pytest
from PIL import Image

import gridpatrol


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("oracle", r"each frame needs them\. One has none\. \(On the frame b\.\)"),
        ("fusion", r'^[^"]*: the model has no class "bird nest"\.'),
    ],
)
def test_a_partly_labelled_folder_with_an_extra_label(tmp_path, write, model, message):
    box = {"points": [[1, 1], [9, 9]], "shape_type": "rectangle"}
    shapes = [{"label": label, **box} for label in ("insulator", "bird nest")]
    labels = {"shapes": shapes, "imagePath": "a.png", "imageHeight": 32, "imageWidth": 32}
    folder = write(json.dumps(labels), "in/a.json").parent
    for name in "ab":
        Image.new("RGB", (32, 32)).save(folder / f"{name}.png")
    with pytest.raises(gridpatrol.InputError, match=message):
        gridpatrol.segment(model, folder, tmp_path / "out")
