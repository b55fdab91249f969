from collections import Counter

import numpy as np
import pytest

from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.interfaces.inspection import DEFECT_KINDS
from gridpatrol.interfaces.instances import defect_of
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.scene import Scene

SMALL = "110kv-single-suspension"


def gaps_m(line, points_m):
    scene = Scene(line.entities)
    return np.array([clearance_m(scene, point_m[None], 1.0) for point_m in points_m])


@pytest.mark.parametrize("insulator", ["glass", "composite"])
@pytest.mark.parametrize("kind", DEFECT_KINDS[:3])
def test_a_defects_points_lie_on_the_sound_part_and_off_the_damaged_one(kind, insulator, line_of):
    sound = line_of(wind_mps=8, insulator=insulator)
    damaged = line_of(wind_mps=8, insulator=insulator, defects={kind: 1})
    (defect,) = damaged.defects
    assert defect.kind == kind and defect.tower == 1
    before_m, after_m = gaps_m(sound, defect.points_m), gaps_m(damaged, defect.points_m)
    assert np.median(before_m) < 0.03 and np.median(after_m) > np.median(before_m) + 0.01
    if kind != "missing_damper":
        string = damaged.strings[defect.string]
        assert np.linalg.norm(defect.place_m - string.centre_m) < string.length_m / 2


def test_a_nest_rests_on_the_tower(line_of):
    (nest,) = line_of(shape="danube", defects={"nest": 1}).defects
    assert gaps_m(line_of(shape="danube"), [nest.place_m])[0] < nest.radius_m


def test_as_many_defects_as_there_is_room_for_each_have_their_own_instance(line_of):
    counts = {"missing_disc": 4, "broken_disc": 2, "missing_damper": 6, "nest": 3}
    line = line_of(tower=SMALL, defects=counts)
    assert Counter(defect.kind for defect in line.defects) == counts
    kinds = defect_of(np.unique(Scene(line.entities).solid().triangle_parts))
    assert Counter(DEFECT_KINDS[kind] for kind in kinds[kinds >= 0]) == counts


def test_defects_change_nothing_else(line_of):
    sound = line_of(insulator="glass", hot_clamps=1)
    damaged = line_of(insulator="glass", hot_clamps=1, defects=dict.fromkeys(DEFECT_KINDS, 2))
    before, after = (Scene(line.entities).solid() for line in (sound, damaged))
    for label in Outdoor.PYLON, Outdoor.HARDWARE:
        assert np.array_equal(*(s.corners[s.triangle_labels == label] for s in (before, after)))
    assert np.array_equal(sound.wires_m, damaged.wires_m)
    assert sound.finishes.shed == damaged.finishes.shed
    assert [c.material for c in sound.clamps] == [c.material for c in damaged.clamps]


def test_a_drawn_insulator_has_discs_to_lose(line_of):
    for number in range(5000, 5008):
        line = line_of(number, tower=SMALL, defects={"missing_disc": 1})
        assert line.defects[0].radius_m > 0.11  # a disc is 255 mm across, or more


@pytest.mark.parametrize(
    "counts", [{"missing_disc": 4, "broken_disc": 3}, {"missing_damper": 7}, {"nest": 4}], ids=str
)
def test_more_defects_than_there_is_room_for_are_refused(counts, line_of):
    with pytest.raises(ValueError, match=r"defects\..* there is room for [36]"):
        line_of(tower=SMALL, defects=counts)
    line_of(tower=SMALL, defects=counts, count=2)
