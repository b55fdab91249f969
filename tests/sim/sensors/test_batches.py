import numpy as np
import pytest

import gridpatrol

SMALL = {"cameras.size_px": [48, 32], "world.lighting": {"choice": ["noon", "night", "fog"]}}


def test_a_world_looks_the_same_in_a_batch_as_alone():
    def second_batch(**more):
        batches = gridpatrol.batches("pylon-inspection", settings=SMALL, **more)
        next(batches)
        return next(batches)

    together = second_batch(worlds=3)
    for number in range(3):
        alone = second_batch(worlds=1, seed=number)
        for name in ("rgb", "thermal_raw", "thermal", "labels", "instances"):
            assert np.array_equal(getattr(together, name)[number], getattr(alone, name)[0]), name
    assert not np.array_equal(together.labels[0], together.labels[1])


def test_a_scenario_of_several_cells_is_refused(write):
    scenario = write("task: knob-turn\nvary: {cameras.lens_dirt: [0, 1]}")
    with pytest.raises(gridpatrol.InputError, match="one cell"):
        gridpatrol.batches(scenario, 2)
