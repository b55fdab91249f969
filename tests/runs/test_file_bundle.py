"""What a cluster's worker gets must work where none of the sender's paths exist."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gridpatrol
from gridpatrol.config.documents import read_document
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.file_bundle import pack, with_bundle

EXAMPLES = Path(__file__).parents[2] / "examples"


def edit(path, change):
    change(document := read_document(path).plain())
    path.write_text(json.dumps(document))


@pytest.mark.parametrize("root", ["{home}", "~"])
@pytest.mark.parametrize("key", ["world.room", "world.door"])
def test_a_room_and_a_door_travel_with_the_files_that_they_name_in_full(
    tmp_path, monkeypatch, root, key
):
    home = tmp_path / "home"
    monkeypatch.setenv("HOME", str(home))
    root = root.format(home=home)
    room = shutil.copytree(EXAMPLES / "room", home / "room") / "room.yaml"
    door = shutil.copytree(EXAMPLES / "door", home / "door") / "door.yaml"
    shutil.move(room.with_name("map.pgm"), home)
    Image.fromarray(np.full((8, 8, 3), 90, np.uint8)).save(home / "paint.png")
    photo = {"file": f"{root}/paint.png", "place_m": [0, 1], "width_m": 0.2}
    edit(door, lambda found: found.update(photo=photo))
    edit(room.with_name("map.yaml"), lambda found: found.update(image=f"{home}/map.pgm"))
    edit(room, lambda found: found.update(map=f"{root}/room/map.yaml"))
    edit(room, lambda found: found["cabinets"][0].update(door=f"{root}/door/door.yaml"))

    settings = {key: room if key == "world.room" else door}
    case = Case.of(gridpatrol.plan("room-navigation", settings=settings).scenarios[0], 0, "e", 0)
    bundle = pack(case.cell, key)
    shutil.rmtree(home)
    there = with_bundle(case, key, bundle, tmp_path / "worker", is_checked=True)
    files = there.load_cell().template.usual.world.files()
    assert sorted(path.name for path in files) == sorted(Path(name).name for name in bundle)
    assert "paint.png" in {path.name for path in files}
    assert all(path.is_relative_to(tmp_path / "worker") for path in files)
    assert there.change() is None
    assert with_bundle(case, key, bundle, tmp_path / "worker", is_checked=False).change()
