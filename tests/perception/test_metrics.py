import numpy as np
import pytest

from gridpatrol.interfaces.classes import OUTDOOR, class_set
from gridpatrol.perception.metrics import confusion_matrix, scores_or_none


def test_scores_match_a_worked_example():
    labels = np.array([[0, 0, 1, 1, 1, 1, 2, 2, 5, 255]], np.uint8)
    mask = np.array([[0, 1, 1, 1, 1, 0, 2, 3, 0, 4]], np.uint8)
    found = scores_or_none(confusion_matrix(labels, mask, 6), OUTDOOR)
    assert (found["acc.pylon"], found["iou.pylon"]) == (3 / 4, 3 / 5)
    assert (found["acc.damper"], found["iou.damper"]) == (0, 0)  # predicted, and not there
    assert (found["precision.insulator"], found["recall.insulator"]) == (1, 1 / 2)
    assert found["f1.insulator"] == pytest.approx(2 / 3)
    assert found["iou.hardware"] is None  # predicted only where there is no label
    assert found["miou"] == pytest.approx((3 / 5 + 1 / 2 + 0) / 3)  # no background or conductor
    assert found["macc"] == pytest.approx((3 / 4 + 1 / 2 + 0) / 3)  # over the same classes
    assert found["acc.hardware"] is None


def test_the_outdoor_mean_never_counts_the_background():
    assert class_set(("Background", "Insulator")).scored == ("Insulator",)


def test_a_users_own_class_counts_in_the_mean_beside_the_papers():
    assert class_set(("sky", "Insulator", "nest", "conductor")).scored == ("Insulator", "nest")
    assert class_set(("road", "car")).scored == ("road", "car")
