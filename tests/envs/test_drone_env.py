"""What every drone task gets, tried on a small task with a post here and one 2 km east."""

import math

import numpy as np
import pytest

from gridpatrol import toolkit as tk
from gridpatrol.toolkit import DroneCommand

FAR_M = 2000.0
POST = tk.Material(1, (0.5, 0.5, 0.5))
ROUTE = tk.Airspace(np.array([(0, 0), (FAR_M, 0)]), radius_m=50)


class Judge(tk.FlightJudge):
    def note_photo(self, photo):
        self.photo = photo

    def outcome(self, time_s, limit_s, timed_out):
        return self.flight_outcome({"not_landed": not self.has_landed}, [], time_s, limit_s)


class Posts(tk.DroneEnv):
    max_position_m = 3000.0

    def build_site(self, settings, seed):
        builder, centres_m = tk.SceneBuilder(), [(0, 0, 2), (FAR_M, 0, 2)]
        for centre_m in centres_m:
            post, pose = tk.SceneBuilder(), np.eye(4)
            post.add(tk.box((0, 0, 0), (0.4, 0.4, 4)), POST)
            pose[:3, 3] = centre_m
            builder.add_instance(post.model(), pose)
        site = tk.outdoor_site(builder, settings.world, seed, centres_m)
        return tk.Site(site.scene, site.weather, site.subjects_m, (np.array([0, 0, 2.0]), 30.0))

    def plan_flight(self, settings, seed):
        judge = Judge(self.site.scene, 0.0, self.start.position_m, self.airspace)
        judge.may_land = self.may_land
        return tk.Flight(self.start, None, judge)


@pytest.fixture
def begin(request):
    def make(at_m=(-10, 0, 2), pitch_rad=0.0, airspace=None, may_land=False, cameras=(), **given):
        light = {"lighting": "noon", "wind_mps": 0, "sun_elevation_deg": 40, "cloud_cover": 0}
        cameras = {"size_px": (64, 48), **dict(cameras)}
        settings = tk.FlightSettings(world=light, cameras=cameras, **given)
        env = Posts(lambda _: settings, "train")
        request.addfinalizer(env.close)
        env.start = tk.Start(np.array(at_m, float), 0.0, pitch_rad)
        env.airspace, env.may_land = airspace, may_land
        return env, env.reset(seed=0)[0]

    return make


def hold(env, ticks, *fields, **named):
    """Hold one command until the episode ends. Return the last observation and any outcome."""
    action = DroneCommand(*fields, **named).to_action(env.settings.robot)
    assert env.action_space.contains(action)
    for _ in range(ticks):
        observation, *_, info = env.step(action)
        assert env.observation_space.contains(observation)
        if "outcome" in info:
            break
    return observation, info.get("outcome")


@pytest.mark.parametrize(
    ("may_land", "east_m", "velocity_mps", "cause"),
    [
        (True, -10, (0, 0, -1), None),
        (False, -10, (0, 0, -1), "collision"),
        (True, -10, (0, 0, -3), "collision"),
        (True, -30, (3, 0, -1), "collision"),
        (True, 0, (0, 0, -1), "collision"),  # on the post
    ],
)
def test_only_a_gentle_touch_down_on_the_ground_is_a_landing(
    begin, may_land, east_m, velocity_mps, cause
):
    env, _ = begin((east_m, 0, 5), may_land=may_land)
    assert hold(env, 30, velocity_mps)[1].cause == cause


def test_an_empty_battery_ends_the_flight(begin):
    env, first = begin(drone={"battery_charge": 0.002})
    last, outcome = hold(env, 40)
    assert (first["battery_charge"].item(), last["battery_charge"].item()) == pytest.approx(
        (0.002, 0)
    )
    assert outcome.cause == "empty_battery"
    assert outcome.metrics["time_s"] == pytest.approx(0.002 * 18 * 60, abs=0.3)
    assert outcome.metrics["energy_wh"] == pytest.approx(0.002 * 74, abs=0.02)


def test_a_reading_or_an_action_appears_only_with_its_setting(begin):
    env, usual = begin(robot="m30", drone={"gnss_jump_m": 3, "command_delay_s": 1})
    assert env.action_space.shape == (8,)
    assert set(usual) == {
        *("rgb", "thermal", "thermal_raw", "position_m", "velocity_mps", "heading_rad"),
        *("gimbal_pitch_rad", "time_s", "frame_age_s"),
    }
    drone = {"gnss_outage_s": 1, "gnss_outage_delay_s": 0}
    env, more = begin(drone=drone, cameras={"still": {}})
    assert env.action_space.shape == (10,)
    assert set(more) - set(usual) == {"gnss_fix", "gimbal_yaw_rad", "zoom"}
    assert (more["gnss_fix"], hold(env, 4)[0]["gnss_fix"]) == (0, 1)
    assert all(np.array_equal(more[name], usual[name]) for name in ("rgb", "thermal_raw"))
    assert env.step(np.zeros(8))[0]["zoom"] == 1  # as a controller sends that knows of no zoom


def test_an_episodes_story_marks_when_the_satellite_fix_was_lost_and_came_back(begin):
    env, _ = begin(drone={"gnss_outage_s": 1, "gnss_outage_delay_s": 0.5})
    hold(env, 8)
    outcome = env.step(DroneCommand(finish=True).to_action(env.settings.robot))[4]["outcome"]
    assert [(event.time_s, event.label) for event in outcome.events] == [
        (0.5, "The satellite fix was lost"),
        (1.5, "The satellite fix came back"),
    ]


def test_a_task_sets_the_bounds_and_far_things_are_solid_at_any_speed(begin):
    at_m, flat_out = (FAR_M - 90, 0, 3), (23, 0, 0)
    assert hold(begin(at_m)[0], 1)[1].cause == "out_of_bounds"
    assert hold(begin((900, 45, 3), airspace=ROUTE)[0], 12, (0, 4, 0))[1].cause == "out_of_bounds"
    env, _ = begin(at_m, airspace=ROUTE, robot="m30", drone={"heading_error_deg": 0})
    assert hold(env, 40, flat_out)[1].cause == "collision"
    assert env.robot_position_m()[0] == pytest.approx(FAR_M - 0.2 - 0.537, abs=0.2)


def test_sharp_shadows_follow_the_drone_to_a_far_subject(begin):
    def shadows_share(east_m):
        env, _ = begin((east_m, 0, 9), -math.pi / 2, ROUTE, cameras={"fov_deg": 80})
        view, to_sun = env.shot().view, env.site.weather.to_sun
        shadow_m = (east_m, 0, 2.5) - 2.5 * to_sun / to_sun[2]
        beside_m = shadow_m + np.cross(to_sun, (0, 0, 1.5))
        grey = env.shot().take().rgb.mean(axis=2)
        pixels = view.project(np.array([shadow_m, beside_m]))[0].round().astype(int)
        return np.divide(*grey[pixels[:, 1], pixels[:, 0]])

    assert max(shadows_share(0), shadows_share(FAR_M)) < 0.8


def test_the_still_is_taken_at_the_shutter_through_the_zoom_and_the_gimbals_yaw(begin):
    still = {"size_px": (600, 150), "fov_deg": 10, "zoom": 4}
    env, _ = begin((0, -30, 2), cameras={"still": still})
    aim = {"gimbal_yaw_rad": math.pi / 2, "zoom": 3}
    assert hold(env, 1, **aim)[0]["zoom"] == pytest.approx(4**0.25)
    seen = hold(env, 3, **aim)[0]
    assert (seen["gimbal_yaw_rad"].item(), seen["zoom"].item()) == pytest.approx(
        (1.57, 3), abs=0.01
    )
    hold(env, 1, **aim, shutter=True)
    photo = env.judge.photo
    focal_px = 3 * 75 / math.tan(math.radians(5))
    assert photo.still.rgb.shape == (150, 600, 3)
    assert photo.visible_view.lens.focal_px == pytest.approx(focal_px)
    assert photo.still.labels[75].sum() == pytest.approx(0.4 / 29.8 * focal_px, abs=1)
    assert photo.bands["visible"].delivered is photo.still.rgb
    assert photo.bands["thermal"].delivered.shape == photo.frame.labels.shape == (48, 64)
    assert np.linalg.norm(photo.believed.position_m - (0, 0, 2)) < 3
