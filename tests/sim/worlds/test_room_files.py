import math
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

import gridpatrol
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.room.lap import lap_poses
from gridpatrol.errors import InputError
from gridpatrol.geometry.planar import se2_apply
from gridpatrol.interfaces.door import TO_REMOTE, TicketStep
from gridpatrol.sim.worlds.room.placing import orderable_kinds, users_room
from gridpatrol.sim.worlds.room.room_file import read_room
from gridpatrol.sim.worlds.room.settings import RoomWorldSettings
from gridpatrol.sim.worlds.room.world import build_room

EXAMPLE = Path(__file__).parents[3] / "examples" / "room"
BOX = [[0, 0], [8, 0], [8, 5], [0, 5]]
ROW = {"names": ["A", "B"], "position_m": [4, 3.4], "facing_deg": -90}
# Places in that box, and their distances from its walls or from the row.
PROBES_M = np.array([(1, 2.5), (7, 1.5), (6, 0.8), (1.5, 4.4), (4, 2.8), (5.3, 4)])
GAPS_M = [1, 1, 0.8, 0.6, 0.6, 0.5]
HEADER = {"image": "m.pgm", "resolution": 0.05, "origin": [-1, -1, 0], "negate": 0}


def layout_of(folder, cabinets=(ROW,), **room):
    (folder / "room.yaml").write_text(yaml.safe_dump({"cabinets": list(cabinets), **room}))
    return users_room(RoomWorldSettings(), read_room(folder / "room.yaml"))[0]


def survey(origin=(-1, -1, 0), cell_m=0.05):
    """The box as a laser maps it: 0 is free, 1 occupied and 2 unknown. The top row comes first."""
    centres_m = (np.indices((round(12 / cell_m), round(10 / cell_m))).T[::-1] + 0.5) * cell_m
    places_m = se2_apply(np.array(origin, float), centres_m)
    beyond_m = (np.abs(places_m - (4, 2.5)) - (4, 2.5)).max(axis=2)
    within_m = ((0.83, 0.8) - np.abs(places_m - (4, 4.15))).min(axis=2)  # the row, a little off
    return np.digitize(np.maximum(beyond_m, within_m), (0, 0.1))


def map_layout(folder, pixels, name="m.pgm", **header):
    Image.fromarray(pixels.astype(np.uint8)).save(folder / name)
    (folder / "m.yaml").write_text(yaml.safe_dump(HEADER | {"image": name} | header))
    return layout_of(folder, map="m.yaml")


SAVED = np.array([254, 0, 205])
WITH_ALPHA = np.array([(255, 255, 255, 255), (0, 0, 0, 255), (255, 255, 255, 0)])
WAYS = {
    "map_saver": (SAVED, {"free_thresh": 0.196}),
    "nav2's threshold": (SAVED, {"free_thresh": 0.25, "mode": "Trinary"}),
    "negated": (255 - SAVED, {"negate": 1}),
    "raw": (np.array([0, 100, 255]), {"mode": "raw"}),
    "scale": (WITH_ALPHA, {"mode": "scale", "name": "m.png"}),
    "dim": (np.array([170, 110, 140]), {"free_thresh": 0.4, "occupied_thresh": 0.5}),
    "no yaw": (SAVED, {"origin": [-1, -1, "-nan"], "saved_by": "a tool"}),
    "from another machine": (SAVED, {"image": "/home/robot/maps/m.pgm"}),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_map_gives_its_room_however_it_was_saved(tmp_path, way):
    shades, header = WAYS[way]
    plan = map_layout(tmp_path, shades[survey()], **header).plan
    assert plan.room_m(PROBES_M) == pytest.approx(GAPS_M, abs=0.06)


@pytest.mark.parametrize(
    ("origin", "cell_m"), [([0.3, -3, 0.35], 0.02), ([9, -2, math.pi / 2], 0.1)]
)
def test_a_map_is_placed_by_its_origin_its_yaw_and_its_resolution(tmp_path, origin, cell_m):
    plan = map_layout(
        tmp_path, SAVED[survey(origin, cell_m)], origin=origin, resolution=cell_m
    ).plan
    assert plan.room_m(PROBES_M) == pytest.approx(GAPS_M, abs=0.08)


def test_a_maps_noise_goes_but_a_pillar_and_a_thin_partition_stay(tmp_path):
    cells, rng = survey(), np.random.default_rng(0)
    cells[(cells == 0) & (rng.random(cells.shape) < 0.003)] = 1
    cells[(cells == 0) & (rng.random(cells.shape) < 0.01)] = 2
    cells[(cells == 1) & (rng.random(cells.shape) < 0.15)] = 0
    cells[120, :25] = 0  # a ray through the wall
    cells[160:166, 60:66] = cells[150:, 110] = (
        1  # at (2.15, 0.85); and along x = 4.5, up to y = 1.5
    )
    plan = map_layout(tmp_path, SAVED[cells]).plan
    assert plan.room_m(PROBES_M) == pytest.approx(GAPS_M, abs=0.1)
    assert (
        len(plan.walls_m) == 2 and (plan.room_m(np.array([(2.15, 0.85), (4.52, 1)])) < 0.06).all()
    )


@pytest.mark.parametrize("cells_across", [2, 3])
def test_a_post_of_ten_centimetres_is_no_noise(tmp_path, cells_across):
    cells = survey()
    cells[162 : 162 + cells_across, 62 : 62 + cells_across] = 1
    assert map_layout(tmp_path, SAVED[cells]).plan.room_m(np.array([(2.15, 0.85)])) < 0.1


@pytest.mark.parametrize(
    "walls",
    [
        BOX,
        [BOX[::-1]],
        [[[3, 0], *BOX[1:], [0, 0], [2, 0]]],
        [[BOX[i - 1], BOX[i]] for i in range(4)],
    ],
    ids=["corners", "left open", "with a doorway", "piece by piece"],
)
def test_walls_give_their_room_however_they_are_typed(tmp_path, walls):
    layout = layout_of(tmp_path, walls=walls)
    assert layout.plan.room_m(PROBES_M) == pytest.approx(GAPS_M, abs=0.05)
    fronts = dict(zip(layout.names, layout.plan.fronts, strict=True))
    assert fronts["A"] == pytest.approx([3.6, 3.4, math.pi / 2])  # on the left, facing the doors
    x, y = np.transpose(layout.plan.walls_m[0])
    assert (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2 == pytest.approx(
        40, abs=1
    )  # anticlockwise


@pytest.mark.parametrize(
    ("room", "said"),
    [
        ({"walls": []}, 'either "map" or "walls"'),
        ({"cabinets": [ROW, ROW]}, 'two cabinets are named "A"'),
        ({"cabinets": [ROW, ROW | {"names": ["C"]}]}, '"A" and "C" overlap'),
        ({"cabinets": [ROW | {"name": "C"}]}, 'either "name", or "names"'),
        ({"cabinets": [ROW | {"position_m": [40, 34]}]}, "no cabinet faces any free floor"),
        ({"cabinets": [ROW | {"position_m": [4, 1.2]}]}, "can reach no cabinet"),
        ({"cabinets": [ROW, {"name": "C", "position_m": [0, 2], "facing_deg": 180}]}, '"C" face a'),
        ({"dock_m": [20, 2]}, '"dock_m" is 12'),
        ({"walls": [[0, 0], [8000, 0], [8000, 5000]]}, "900"),
    ],
)
def test_a_room_that_cannot_work_is_refused_with_its_file_and_cause(tmp_path, room, said):
    with pytest.raises(ValueError, match=said) as refusal:
        layout_of(tmp_path, **{"walls": BOX} | room)
    assert "room.yaml" in str(refusal.value)


def test_a_map_without_its_picture_or_its_room_file_is_refused(tmp_path):
    (tmp_path / "m.yaml").write_text(yaml.safe_dump(HEADER))
    with pytest.raises(ValueError, match=r"m\.yaml:1: there is no picture"):
        layout_of(tmp_path, map="m.yaml")
    with pytest.raises(InputError, match="this is a ROS map"):
        gridpatrol.check(tmp_path / "m.yaml")


def test_an_edited_picture_is_read_anew_and_counts_among_the_rooms_files(tmp_path):
    map_layout(tmp_path, SAVED[cells := survey()])
    cells[140:150, 40:50] = 1
    assert len(map_layout(tmp_path, SAVED[cells]).plan.walls_m) == 2
    files = RoomWorldSettings(room=tmp_path / "room.yaml").files()
    assert [path.name for path in files] == ["room.yaml", "m.yaml", "m.pgm"]


def test_check_names_a_cabinet_in_a_corner_and_an_order_for_it_is_refused(tmp_path):
    layout_of(tmp_path, [ROW | {"position_m": [0.8, 3.4]}], walls=BOX)
    found = gridpatrol.check(tmp_path / "room.yaml", tmp_path / "out")
    assert found.unreachable == ("A",) and "cannot reach A," in str(found)
    assert found.floor_m2 == pytest.approx(40 - 1.6 * 1.52, rel=0.05) and found.sheet.is_file()
    settings = {"world.room": tmp_path / "room.yaml", "world.cabinet": "A"}
    with pytest.raises(InputError, match='cannot reach "A"'):
        gridpatrol.plan("room-navigation", settings=settings)


def test_the_examples_map_and_walls_are_one_room():
    mapped, typed = (
        users_room(RoomWorldSettings(), read_room(EXAMPLE / name))[0]
        for name in ("room.yaml", "walls.yaml")
    )
    places_m = typed.roadmap.places_m
    assert mapped.plan.room_m(places_m) == pytest.approx(typed.plan.room_m(places_m), abs=0.15)


@pytest.mark.parametrize("number", range(6))
def test_the_lap_of_any_room_passes_every_cabinet_touches_nothing_and_comes_back(tmp_path, number):
    rng = np.random.default_rng(number)
    x, y, frame = *rng.uniform((4, 3.3), (16, 3.3 + 2 * number)), rng.uniform(-3, 3, 3)
    walls = [[(0, 0), (x, 0), (x, y), (0, y), (0, 0)]]
    walls += [[(0, y / 2 - 1), (x - 2, y / 2 - 1)]] if y > 7 else []  # a blind aisle behind it
    row = {
        "names": list(range(int(x / 0.8) - 2)),
        "position_m": se2_apply(frame, np.array([x / 2, y - 1.55])).tolist(),
        "facing_deg": math.degrees(frame[2]) - 90,
    }
    layout = layout_of(
        tmp_path, [row], walls=[se2_apply(frame, np.array(w)).tolist() for w in walls]
    )
    places_m = lap_poses(layout, rng)[:, :2]

    def farthest_m(others_m, among_m=places_m):
        return np.linalg.norm(others_m[:, None] - among_m, axis=2).min(axis=1).max()

    assert len(layout.reachable) == len(layout.names)
    assert layout.plan.room_m(places_m).min() > 0.35
    assert farthest_m(layout.plan.before_doors_m(1.1)) < 1.1
    assert farthest_m(layout.roadmap.places_m) < 3.5
    assert farthest_m(places_m[-3:], places_m[:-30]) < 0.5


def test_a_row_has_its_own_door_and_size_and_a_switchover_orders_only_what_suits_it(tmp_path):
    door = {"width_m": 0.6, "controls": {"fan": {"kind": "button", "place_m": [0, 1.5]}}}
    (tmp_path / "door.yaml").write_text(yaml.safe_dump(door))
    panel = {"name": "Fans", "position_m": [7.4, 1.5], "facing_deg": 180, "depth_m": 0.6}
    layout_of(tmp_path, [ROW, panel | {"door": "door.yaml"}], walls=BOX)
    settings = RoomWorldSettings(room=tmp_path / "room.yaml")
    assert list(orderable_kinds(settings, ())) == ["A", "B", "Fans"]
    assert list(orderable_kinds(settings, TO_REMOTE)) == ["A", "B"]
    world = build_room(settings, Seed(0, "train"), [TicketStep("press", "fan", "pressed")], True)
    assert world.names[world.target] == "Fans" and list(world.cabinet.controls) == ["fan"]
    corners_m = world.scene().solid().corners.reshape(-1, 3)
    tops_m = corners_m[(np.abs(corners_m[:, 2] - 2.3) < 1e-4) & (corners_m[:, 1] < 2)]
    assert np.ptp(tops_m[tops_m[:, 0] > 7], axis=0)[:2] == pytest.approx([0.6, 0.6], abs=0.03)
    assert tmp_path / "door.yaml" in settings.files()
