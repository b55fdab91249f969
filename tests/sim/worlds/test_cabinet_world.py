import numpy as np
import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.worlds.cabinet.mechanisms import Knob
from gridpatrol.sim.worlds.cabinet.world import DOOR, KnobWorldSettings, build_world


def world_of(number=0, **settings):
    return build_world(KnobWorldSettings(**settings), Seed(number, "train"))


@pytest.mark.slow
def test_doors_vary_and_each_has_one_local_remote_and_one_breaker_switch():
    worlds = [world_of(number) for number in range(14)]
    for world in worlds:
        roles = [switch.drawn.role for switch in world.cabinet.switches]
        assert roles.count("local-remote") == roles.count("breaker") == 1
        assert 1.6 <= world.spot[2, 3] <= 2.0
    targets = [world.cabinet.controls["local-remote"] for world in worlds]
    assert {len(world.cabinet.switches) for world in worlds} == {3, 4, 5}
    assert {round(np.degrees(np.diff(t.drawn.positions_rad)[0])) for t in targets} == {45, 60, 90}
    assert {np.sign(t.drawn.remote_rad - t.start_rad) for t in targets} == {-1, 1}


def test_light_changes_nothing_else():
    assert np.array_equal(
        world_of(lighting="glare").scene.solid().corners, world_of().scene.solid().corners
    )


@pytest.mark.parametrize(("torque_nm", "detents"), [(0.2, 0), (0.6, 1), (-0.6, 0)])
def test_a_knob_springs_back_or_snaps_over_and_stops_at_its_ends(torque_nm, detents):
    world, physics = world_of(step_deg=90, torque_nm=0.4), Physics(240)
    switch = world.cabinet.controls["local-remote"]
    knob, way = Knob(physics, switch, DOOR), np.sign(switch.drawn.remote_rad - switch.start_rad)
    for step in range(1200):
        physics.apply_torques(knob.body, [0], [way * torque_nm * min(step / 400, 1) * (step < 600)])
        physics.step()
        knob.spring()
    physics.close()
    assert np.degrees(way * (knob.travel - switch.start_rad)) == pytest.approx(90 * detents, abs=3)
