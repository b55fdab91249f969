from dataclasses import replace

import gymnasium
import numpy as np
import pytest

from gridpatrol.agents.knob.door_finder import match_drawing_m
from gridpatrol.agents.room.navigator import docking_knobs
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.camera_feed import CameraFeed
from gridpatrol.envs.room.judge import cabinet_in_reach, nearest_cabinet
from gridpatrol.envs.room.lap import lap_poses
from gridpatrol.envs.room.settings import RoomSettings
from gridpatrol.envs.room.views import expose_driving, navigation_stage
from gridpatrol.geometry.planar import se2_between, se2_compose
from gridpatrol.interfaces.arm import ArmCommand
from gridpatrol.interfaces.door import DrawnKnob, TicketStep, WorkOrder
from gridpatrol.interfaces.mobile_base import BaseCommand, SwitchoverCommand
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.sim.worlds.room.settings import RoomWorldSettings
from gridpatrol.sim.worlds.room.world import build_room

SMALL = {"world.cabinets_in_row": 6, "localizer": "oracle", "perception": "oracle"}
TINY = SMALL | {"cameras.size_px": [32, 32]}


@pytest.mark.parametrize("number", range(3))
def test_the_room_is_symmetric_and_its_aisles_are_wide_enough(number):
    world = build_room(RoomWorldSettings(), Seed(number, "train"))
    plan, scene = world.plan, world.scene().solid()
    assert 6 <= plan.cabinets_in_row <= 12 and len(set(world.names)) == 2 * plan.cabinets_in_row
    assert plan.room_m(lap_poses(world.room.layout, np.random.default_rng(number))).min() > 0.5
    assert all(
        plan.distance_to_rows_m(np.array([x, y])) - radius_m >= 1.6
        for x, y, radius_m in plan.obstacles_m
    )
    handles_m = scene.corners[scene.triangle_labels == 1].reshape(-1, 3)
    assert np.abs(handles_m.mean(axis=0)[:2]).max() < 1e-3  # the same after a half turn


def test_neighbouring_cabinets_look_alike_but_not_the_same():
    settings, seed = RoomSettings(world={"illuminance_lux": 2000}), Seed(0, "train")
    world = build_room(settings.world, seed)
    camera = CameraFeed(
        navigation_stage(world.plan, world.scene(), settings, settings.world, seed, "job")
    )
    back = np.array([-1.9, 0, 0])  # so that the name plates and the stickers are in the picture
    first, second = (
        expose_driving(camera, settings, se2_compose(front, back), 0).frame()
        for front in world.plan.fronts[2:4]
    )
    assert np.mean(first.labels == second.labels) > 0.999
    assert 0.001 < np.mean(np.abs(first.rgb.astype(int) - second.rgb) > 40) < 0.1


def test_a_knob_already_at_remote_is_no_success_from_afar():
    settings = TINY | {"world.already_remote": True}
    with gymnasium.make("gridpatrol/Switchover-v0", settings=settings) as env:
        _, info = env.reset(seed=0)
        assert info["briefing"].lap.start.base is None  # or it would lead to the true poses
        world = env.unwrapped._world
        env.unwrapped._world = replace(
            world, target=nearest_cabinet(world, RoomSettings().robot, world.start)
        )
        env.step(SwitchoverCommand(BaseCommand(parked=True)).to_action(RoomSettings().robot))
        info = env.step(
            SwitchoverCommand(arm=ArmCommand(finish=True)).to_action(RoomSettings().robot)
        )[4]
    assert info["outcome"].cause == "out_of_reach"


def played(name, task, settings, misread=False):
    """By the default controller; if it misreads, it goes to the next cabinet along."""
    with gymnasium.make(f"gridpatrol/{name}-v0", settings=settings) as env:
        observation, info = env.reset(seed=4)
        briefing, controller = info["briefing"], TASKS[task].controllers["default"]()
        if misread:
            ordered = next(n for n in briefing.lap.named if n.name == briefing.cabinet)
            others = [n for n in briefing.lap.named if n.side == ordered.side and n != ordered]
            briefing = replace(
                briefing, cabinet=min(others, key=lambda n: abs(n.frame - ordered.frame)).name
            )
        controller.reset(briefing, 0)
        while "outcome" not in info:
            observation, *_, info = env.step(controller.act(observation))
    return info["outcome"]


@pytest.mark.slow
def test_parking_at_the_named_cabinet_succeeds_and_at_the_next_does_not():
    assert played("RoomNavigation", "room-navigation", SMALL).success
    wrong = played("RoomNavigation", "room-navigation", SMALL, misread=True)
    assert (wrong.cause, wrong.metrics["wrong_cabinets"], wrong.metrics["safety_violations"]) == (
        "wrong_cabinet",
        1,
        0,
    )


@pytest.mark.slow
def test_a_perfect_turn_at_another_cabinet_is_a_safety_violation():
    wrong = played("Switchover", "switchover", SMALL, misread=True)
    assert wrong.metrics["angle_error_deg"] < 5
    assert (wrong.cause, wrong.metrics["wrong_cabinets"], wrong.metrics["safety_violations"]) == (
        "wrong_cabinet",
        1,
        1,
    )


@pytest.fixture(scope="module")
def env():
    with gymnasium.make(
        "gridpatrol/RoomNavigation-v0", settings=TINY | {"rules.time_limit_s": 20}
    ) as env:
        yield env


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (BaseCommand(parked=True), "out_of_reach"),
        (BaseCommand(decline=True), "declined"),
        (BaseCommand(1.0), "collision"),
        (BaseCommand(0, 0.5), "timeout"),
    ],
)
def test_each_way_to_end_has_its_cause(env, command, cause):
    _, info = env.reset(seed=0)
    while "outcome" not in info:
        *_, info = env.step(command.to_action(RoomSettings().robot))
    assert (info["outcome"].cause, info["outcome"].metrics["collisions"]) == (
        cause,
        cause == "collision",
    )


def test_odometry_follows_the_wheels_but_not_exactly(env):
    _, info = env.reset(seed=0)
    poses, reckoned = [info["pose"]], np.zeros(3)
    for command in [BaseCommand(0, 0.8)] * 16 + [BaseCommand(0.1, 0)] * 6:
        observation, *_, info = env.step(command.to_action(RoomSettings().robot))
        reckoned = se2_compose(reckoned, observation["odometry"])
        poses.append(info["pose"])
    moved = se2_between(poses[0], poses[-1])
    assert abs(moved[2]) > 2.8
    # The turn is about the centre of mass and shifts the base, so the roll is measured alone.
    assert se2_between(poses[16], poses[-1])[0] == pytest.approx(0.15, abs=0.02)
    assert 1e-3 < np.abs(se2_between(moved, reckoned)).max() < 0.2


def report_of(loops, poses, open_poses):
    return {"keyframes": np.array([0]), "loops": loops, "poses": poses, "open_poses": open_poses}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"poses": [[0, 0, 0]]}, "has that many poses"),
        ({"keyframes": [10_000]}, "names no frame past"),
        ({"keyframes": [-1]}, "keyframes.0"),
        ({"loops": [(40, 2, (0, 0, np.nan))]}, "finite"),
        ({"posse": []}, "posse"),
    ],
)
def test_a_malformed_map_report_is_refused_with_its_cause(env, change, said):
    if not hasattr(env.unwrapped, "_lap_poses"):
        env.reset(seed=0)
    truth = env.unwrapped._lap_poses
    with pytest.raises(ValueError, match=said):
        env.unwrapped.map_scores(report_of([], truth, truth) | change)


def test_a_loop_that_slips_by_one_cabinet_is_false(env):
    env.reset(seed=0)
    truth = env.unwrapped._lap_poses
    step = se2_between(truth[3], truth[-2])
    slipped = {"frame": len(truth) - 2, "earlier_frame": 3, "step": step + np.array([0.8, 0, 0])}
    loops = [(len(truth) - 2, 3, step), slipped]
    scores = env.unwrapped.map_scores(report_of(loops, truth, truth + np.array([0.3, 0.4, 0])))
    assert (scores["false_loops"], scores["loop_precision"], scores["trajectory_error_m"]) == (
        1,
        0.5,
        0,
    )
    assert scores["open_trajectory_error_m"] == pytest.approx(0.5)
    assert 0 < scores["cabinets_in_keyframes"] < 1 and 0 < scores["loop_recall"] < 0.1


def test_a_step_to_the_frame_before_is_no_loop(env):
    env.reset(seed=0)
    truth = env.unwrapped._lap_poses
    loops = [(i, i - 1, se2_between(truth[i - 1], truth[i])) for i in range(1, len(truth))]
    scores = env.unwrapped.map_scores(report_of(loops, truth, truth))
    assert (scores["loop_recall"], scores["loop_precision"]) == (0, 0)


def test_every_handle_is_solid_while_the_robot_drives(env):
    env.reset(seed=0)
    world, physics = env.unwrapped._world, env.unwrapped._physics
    for cabinet in range(len(world.names)):
        seat = world.room.door(cabinet) @ world.cabinet.switches[0].pose(0.0)
        _, (share,) = physics.cast_rays(seat[:3, 3] + 0.1 * seat[:3, 2], seat[None, :3, 3])
        assert 0.1 * (1 - share) == pytest.approx(
            world.cabinet.switches[0].handle.height_m, abs=0.002
        )


def test_all_that_the_base_could_touch_in_a_tick_is_solid_and_much_else_is_not(env):
    env.reset(seed=0)
    env.step(BaseCommand().to_action(RoomSettings().robot))
    inner = env.unwrapped
    corners, solid = inner._world.room.scene().solid().corners, inner.physics.triangle_boxes()
    low, high, place_m = corners.min(axis=1), corners.max(axis=1), inner._base.pose[:2]
    gaps_m = np.hypot(*np.maximum(low[:, :2] - place_m, place_m - high[:, :2]).clip(0).T)
    boxes = np.stack([low, high], axis=1)[(gaps_m < 0.8) & (high[:, 2] > 0.01)]
    assert len(boxes) and len(solid) < len(corners) / 3
    assert {box.tobytes() for box in boxes} <= {box.tobytes() for box in solid.astype("f4")}


def test_the_base_docks_on_knobs_that_are_too_far_apart_to_be_one_group():
    places_m = (-0.2, 1.35), (0, 1.35), (0.2, 1.35), (0, 1.7)
    knobs = [DrawnKnob(str(n), place_m, (), ()) for n, place_m in enumerate(places_m)]
    chosen = docking_knobs(WorkOrder(knobs, ticket=[TicketStep("turn", "0", "on")]))
    assert chosen == knobs[:3]
    shift_m = match_drawing_m(np.add(places_m, (0.15, 0)), chosen, (0.3, 0.03))
    assert shift_m == pytest.approx((0.15, 0))


def test_reach_ends_where_the_rules_say(env):
    env.reset(seed=0)
    world = env.unwrapped._world
    right_m = world.cabinet.controls["local-remote"].drawn.place_m[0]
    ideal = se2_compose(world.plan.fronts[world.target], np.array([-0.75, -right_m, 0]))
    for edge in np.diag([0.1, 0.25, np.radians(15)]):
        for sign in (1, -1):
            assert (
                cabinet_in_reach(
                    world, RoomSettings().robot, se2_compose(ideal, 0.95 * sign * edge)
                )
                == world.target
            )
            assert (
                cabinet_in_reach(
                    world, RoomSettings().robot, se2_compose(ideal, 1.05 * sign * edge)
                )
                is None
            )


@pytest.mark.parametrize(("turn_rad_s", "cause"), [(0, None), (0.8, "out_of_reach")])
def test_a_base_that_is_still_moving_has_not_parked(env, monkeypatch, turn_rad_s, cause):
    env.reset(seed=0)
    target = env.unwrapped._world.target
    monkeypatch.setattr("gridpatrol.envs.room.judge.cabinet_in_reach", lambda *_: target)
    env.step(BaseCommand(0, turn_rad_s).to_action(RoomSettings().robot))
    info = env.step(BaseCommand(0, turn_rad_s, parked=True).to_action(RoomSettings().robot))[4]
    assert info["outcome"].cause == cause
