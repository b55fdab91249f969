import gymnasium
import numpy as np
import pytest

from gridpatrol.envs.pylon.env import brief
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.geometry.transforms import wrap_angle
from gridpatrol.interfaces.drone import DroneCommand


@pytest.fixture
def env():
    settings = {"cameras.size_px": [64, 48], "rules.time_limit_s": 40}
    with gymnasium.make(
        "gridpatrol/PylonInspection-v0", perception="oracle", settings=settings
    ) as env:
        env.reset(seed=0)
        yield env


@pytest.mark.parametrize(
    ("command", "cause", "is_truncated"),
    [
        (DroneCommand(), "timeout", True),
        (DroneCommand(finish=True), "missed_string", False),
        (DroneCommand(shutter=True), "too_many_photos", False),
        (DroneCommand((0, 0, -2)), "collision", False),
        (DroneCommand((0, 0, 4)), "out_of_bounds", False),
    ],
)
def test_each_way_to_end_has_its_cause(env, command, cause, is_truncated):
    terminated = truncated = False
    while not (terminated or truncated):
        _, _, terminated, truncated, info = env.step(command.to_action(PylonSettings().robot))
    assert (info["outcome"].cause, truncated) == (cause, is_truncated)
    assert info["outcome"].metrics["collisions"] == (cause == "collision")
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(command.to_action(PylonSettings().robot))


def test_a_skipped_frame_keeps_the_old_mask_and_is_not_scored(env):
    before = env.step(DroneCommand().to_action(PylonSettings().robot))[0]
    after, *_, info = env.step(
        DroneCommand(yaw_rate_rad_s=1.5, skip_segmentation=True).to_action(PylonSettings().robot)
    )
    assert np.array_equal(after["mask"], before["mask"])
    assert (before["mask_age_s"], after["mask_age_s"]) == (0, 0.25)
    assert not info["confusion"].any()


def test_the_briefing_is_as_inexact_as_it_says(pylon_world):
    world, rng = pylon_world, np.random.default_rng(0)
    briefings = [brief(world, world.start_m, PylonSettings(), rng) for _ in range(500)]
    worst = np.abs(
        [
            (
                *(b.tower_m + world.start_m[:2]),
                b.height_m / world.design.height_m - 1,
                np.degrees(wrap_angle(b.line_yaw_rad - world.line_yaw_rad)),
            )
            for b in briefings
        ]
    ).max(axis=0)
    assert np.all(worst <= (4, 4, 0.2, 15))
    np.testing.assert_allclose(worst, (4, 4, 0.2, 15), rtol=0.03)
