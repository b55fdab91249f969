import gymnasium
import pytest

import gridpatrol  # noqa: F401

IDS = [name for name in gymnasium.registry if name.startswith("gridpatrol/")]


@pytest.mark.slow
@pytest.mark.parametrize("name", IDS)
def test_a_list_of_frames_is_collected_for_each_id(name):
    small = {"cameras.size_px": [96, 64]}
    with gymnasium.make(
        name, render_mode="rgb_array_list", perception="oracle", settings=small
    ) as env:
        env.reset(seed=0)
        seen, *_ = env.step(0 * env.action_space.sample())
        frames = env.render()
    assert [frame.shape for frame in frames] == [(64, 96, 3)] * 2
    assert (frames[1] == seen["rgb"]).all()
