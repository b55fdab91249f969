import gc

import gymnasium
import pytest

import gridpatrol  # noqa: F401
from gridpatrol.sim.bullet import bullet
from gridpatrol.sim.physics import Physics


def clients():
    return sum(bullet().isConnected(client) for client in range(1024))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["PylonInspection", "KnobTurn", "RoomNavigation"])
def test_a_dropped_env_frees_its_client(name):
    gc.collect()
    before = clients()
    env = gymnasium.make(f"gridpatrol/{name}-v0", settings={"cameras": {"size_px": [64, 48]}})
    env.reset(seed=0)
    assert clients() == before + 1
    del env
    gc.collect()
    assert clients() == before


def test_a_closed_simulation_leaves_alone_the_next_that_takes_its_number():
    first = Physics(120)
    first.close()
    second, with_second = Physics(120), clients()
    first.close()
    del first
    assert clients() == with_second
    del second
    assert clients() == with_second - 1
