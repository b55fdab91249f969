"""Finding columns of discs in a mask."""

import cv2
import numpy as np
import pytest

from gridpatrol.perception.inspection.strips import COLUMN_PX, STRIP_PX, cut_strip, find_columns


def drawn(*columns):
    """Draw discs of 20 px on a core between each pair of ends."""
    mask = np.zeros((300, 400), np.uint8)
    for first, last in np.array(columns, float):
        length = np.linalg.norm(last - first)
        across = (last - first)[::-1] * (1, -1) / length * 9
        cv2.line(mask, first.astype(int), last.astype(int), 1, 6)
        for centre in np.linspace(first, last, round(length / 11)):
            cv2.line(mask, *np.round([centre - across, centre + across]).astype(int), 1, 3)
    return mask


@pytest.mark.parametrize(
    "columns",
    [
        [((200, 110), (200, 180))],
        [((60, 100), (340, 190))],
        [((185, 40), (185, 260)), ((215, 40), (215, 260))],
        [((70, 60), (192, 240)), ((330, 60), (208, 240))],
    ],
    ids=["short", "slanting", "twin", "V"],
)
def test_each_column_is_found_where_it_was_drawn(columns):
    found = list(find_columns(drawn(*columns) > 0, 2, 80))
    assert len(found) == len(columns)
    for first, last in 2 * np.array(columns, float):
        column = min(found, key=lambda column: column.gap_px((first + last) / 2))
        assert max(column.gap_px(0.9 * a + 0.1 * b) for a, b in [(first, last), (last, first)]) < 4
        assert column.width_px == pytest.approx(43, abs=7)
        assert column.length_px == pytest.approx(np.linalg.norm(last - first), rel=0.15)


def test_a_column_spans_the_gap_that_a_missing_disc_leaves():
    mask = drawn(((200, 100), (200, 200)))
    mask[108:130] = 0
    (column,) = find_columns(mask > 0, 1, 20)
    assert column.length_px == pytest.approx(106, abs=3)


def test_specks_and_an_empty_mask_hold_no_column():
    specks = np.zeros((300, 400), bool)
    assert not list(find_columns(specks, 1, 40))
    specks[10:30, 10:30] = specks[200:215, 300:320] = True
    assert not list(find_columns(specks, 1, 40))


def test_a_strip_has_its_column_down_the_middle():
    mask = drawn(((60, 100), (340, 190)))
    (column,) = find_columns(mask > 0, 4, 160)
    strip = cut_strip(cv2.resize(255 * mask, None, fx=4, fy=4), column, 160, 8)
    filled = np.flatnonzero(strip.mean(axis=0) > 50)  # half of what the discs give
    assert (filled.mean(), len(filled)) == pytest.approx(((STRIP_PX - 1) / 2, COLUMN_PX), abs=3)


@pytest.mark.parametrize("seed", range(12))
def test_any_blotches_give_only_columns_that_lie_in_the_picture(seed):
    rng = np.random.default_rng(seed)
    blotches = cv2.resize(rng.random((rng.integers(3, 30), 12)), (120, 90)) > rng.uniform(0.3, 0.9)
    for column in find_columns(blotches, 3, 36):
        assert (np.abs(column.centre_px - (180, 135)) < (190, 145)).all()
        assert column.length_px > column.width_px > 0
