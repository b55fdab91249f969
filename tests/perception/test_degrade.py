import numpy as np
import pytest
from scipy import ndimage

from gridpatrol.config.seeds import Seed
from gridpatrol.perception.degrade import DegradeSettings, MaskCorruptor

SQUARE = np.zeros((120, 160), np.uint8)
SQUARE[40:80, 60:100] = 2


def video(mask, frames=400, **settings):
    corruptor = MaskCorruptor(DegradeSettings(**settings), 6, mask.shape, Seed(0))
    return [corruptor.corrupt(mask, 0.25 * frame) for frame in range(frames)]


def test_by_default_nothing_is_corrupted():
    assert all(np.array_equal(mask, SQUARE) for mask in video(SQUARE, 5))


@pytest.mark.parametrize("rate", [0.1, 0.5, 1])
def test_each_rate_is_the_share_that_it_names(rate):
    before, is_object = SQUARE.copy(), SQUARE > 0
    missed, false_positives = (
        np.array(video(SQUARE, **{key: rate})) for key in ("miss_rate", "false_rate")
    )
    assert np.mean(missed[:, is_object] == 0) == pytest.approx(rate, abs=0.06)
    assert not missed[:, ~is_object].any()
    assert np.mean(false_positives[:, ~is_object] > 0) == pytest.approx(rate, abs=0.02)
    assert set(np.unique(false_positives[:, ~is_object])) - {0} == {1, 2, 3, 4, 5}
    assert (false_positives[:, is_object] == 2).all()
    dropped = [mask is None for mask in video(SQUARE, 3000, drop_rate=rate)]
    assert np.mean(dropped) == pytest.approx(rate, abs=0.05)
    assert np.array_equal(SQUARE, before)


def test_errors_last_for_some_frames_and_then_move_on():
    misses = np.array(video(np.ones_like(SQUARE), miss_rate=0.2)) == 0
    false_positives = np.array(video(0 * SQUARE, false_rate=0.2)) > 0
    drops = np.array([mask is None for mask in video(SQUARE, 3000, drop_rate=0.2)])
    for errors in (misses, false_positives, drops):
        assert errors[1:][errors[:-1]].mean() > 0.5
        assert errors[40:][errors[:-40]].mean() == pytest.approx(0.2, abs=0.07)


def test_a_shift_has_its_length_and_wanders():
    shifts = np.array([ndimage.center_of_mass(m) for m in video(SQUARE, shift_px=7)]) - (59.5, 79.5)
    assert np.linalg.norm(shifts, axis=1) == pytest.approx(7, abs=0.75)
    assert np.median(np.linalg.norm(np.diff(shifts, axis=0), axis=1)) < 3
    assert np.ptp(shifts, axis=0).min() > 12


def test_each_class_is_eroded_from_its_own_edge_and_grows_only_into_background():
    mask = SQUARE.copy()
    mask[40:80, 100:120] = 1
    (thin,), (thick,) = video(mask, 1, erode_px=2.5), video(mask, 1, erode_px=-2.5)
    for label in (1, 2):
        assert np.array_equal(thin == label, ndimage.distance_transform_edt(mask == label) > 2.5)
    assert np.array_equal(thick > 0, ndimage.distance_transform_edt(mask == 0) <= 2.5)
    assert np.array_equal(thick[mask > 0], mask[mask > 0])
