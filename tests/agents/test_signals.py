"""Lamps, indicators and round edges, in rendered pictures of known state."""

import numpy as np
import pytest

from gridpatrol.agents.knob.signals import detect_discs, read_signal
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.camera_feed import CameraFeed
from gridpatrol.envs.knob.settings import KnobSettings
from gridpatrol.envs.knob.views import Viewpoint, part_poses, wrist_stage
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.sim.worlds.cabinet.world import build_world

STATES = (
    {"closed": "lit", "open": "dark", "charged": "dark", "position": "closed"},
    {"closed": "dark", "open": "lit", "charged": "lit", "position": "open"},
)


@pytest.mark.parametrize(("number", "lighting"), list(enumerate(["normal", "emergency", "glare"])))
def test_each_signal_is_found_and_read_in_any_light(number, lighting):
    settings = KnobSettings(world={"lighting": lighting}, cameras={"size_px": [200, 150]})
    world, lens = build_world(settings.world, seed := Seed(number, "train")), settings.cameras.lens
    feed, cabinet = (
        CameraFeed(wrist_stage(world, [], settings.cameras.payload, seed)),
        world.cabinet,
    )
    for state in STATES:
        poses = part_poses(world, cabinet.travels({**cabinet.start, **state}))
        for name, value in state.items():
            drawn = cabinet.order.controls[name]
            seat = world.door @ pose_of(position_m=(*drawn.place_m, 0))
            view = Camera.at_pose(
                lens, Viewpoint(0.16, 0, 0, (0, -0.26, 0)).camera(lens, seat[:3, 3])
            )
            rgb = feed.expose(view, poses, pictures=["rgb"]).drawn["rgb"]
            assert read_signal(view, rgb, seat, drawn) == value
            guess = seat @ pose_of(position_m=(0.01, -0.006, 0))
            found_m = detect_discs(view, rgb, guess, (0.025, 0.025), [drawn.size_m])
            np.testing.assert_allclose(found_m, [(-0.01, 0.006)], atol=0.002)
            label = seat @ pose_of(position_m=(0, -0.032, 0))
            assert not len(detect_discs(view, rgb, label, (0.025, 0.015), [drawn.size_m]))
