"""A task of one's own: a drone must photograph a meter on a post, large enough to read."""

from pathlib import Path

import numpy as np
from meter_reader import MeterBriefing, MeterReader
from pydantic import Field

from gridpatrol import toolkit as tk

STEEL, DIAL = tk.Material(0, albedo=(0.3, 0.3, 0.3)), tk.Material(1, albedo=(0.8, 0.8, 0.7))


class MeterWorld(tk.WeatherSettings):
    dial_m: float = Field(0.8, ge=0.2, le=1.5)  # across


class MeterRules(tk.FlightRules):
    min_height_share: float = Field(0.2, ge=0.05, le=0.5)  # of the photograph, for the dial
    max_angle_deg: float = Field(30.0, ge=5, le=80)  # off the dial's axis


class MeterSettings(tk.FlightSettings):
    world: MeterWorld = MeterWorld()
    rules: MeterRules = MeterRules()


class MeterJudge(tk.FlightJudge):
    """Judges the last photograph, by its true labels and the camera's true place."""

    def __init__(self, site, facing, rules, start_m):
        super().__init__(site.scene, rules.clearance_m, start_m)
        self.centre_m, self.facing, self.rules = site.subjects_m[0], facing, rules
        self.share, self.angle_deg = 0.0, 180.0

    def note_photo(self, photo):
        dial, away = photo.frame.labels == DIAL.label, photo.view.position_m - self.centre_m
        is_whole = dial.sum() == dial[1:-1, 1:-1].sum()
        self.share = float(dial.any(axis=1).mean()) if is_whole else 0.0
        self.angle_deg = float(np.degrees(np.arccos(away @ self.facing / np.linalg.norm(away))))

    def outcome(self, time_s, limit_s, timed_out):
        size = self.share / self.rules.min_height_share - 1  # a slack: below 0, the rule is broken
        angle = 1 - self.angle_deg / self.rules.max_angle_deg
        faults = {"no_photo": self.share == 0, "too_small": size < 0, "too_oblique": angle < 0}
        small = "The dial filled {value} of the photograph's height, and must fill {limit}."
        oblique = "The photograph was {value} off the dial's axis, and may be {limit}."
        reasons = {
            "no_photo": tk.Reason("No photograph shows the whole dial."),
            "too_small": tk.Reason(small, self.share, self.rules.min_height_share, "%"),
            "too_oblique": tk.Reason(oblique, self.angle_deg, self.rules.max_angle_deg, "°"),
        }
        outcome = self.flight_outcome(faults, [size, angle], time_s, limit_s, dial_share=self.share)
        return outcome.with_story(reasons)


class MeterEnv(tk.DroneEnv):
    def build_site(self, settings, seed):
        height_m, self.yaw_rad = seed.stream("meter").uniform((4, -np.pi), (8, np.pi))
        facing, radius_m = tk.direction(self.yaw_rad), settings.world.dial_m / 2
        centre_m, builder = 0.1 * facing + (0, 0, height_m), tk.SceneBuilder()
        profile = (0, radius_m), (0.1, radius_m), (0.1, 0)
        builder.add(tk.box((0, 0, height_m / 2), (0.12, 0.12, height_m)), STEEL)
        builder.add(tk.lathe(centre_m, facing, profile, sides=24), DIAL)
        return tk.outdoor_site(builder, settings.world, seed, centre_m)

    def plan_flight(self, settings, seed):
        rng, rules = seed.stream("flight"), settings.rules
        launch_m = rng.uniform(14, 20) * tk.direction(self.yaw_rad + rng.uniform(-0.7, 0.7))
        start = tk.Start(np.array([*launch_m[:2], 3.0]), yaw_rad=rng.uniform(-np.pi, np.pi))
        briefing = MeterBriefing(
            meter_m=tuple((self.site.subjects_m[0] - launch_m + rng.uniform(-1, 1, 3)).tolist()),
            yaw_rad=float(self.yaw_rad + rng.uniform(-0.15, 0.15)),
            min_height_share=rules.min_height_share,
            robot=settings.robot,
        )
        judge = MeterJudge(self.site, tk.direction(self.yaw_rad), rules, start.position_m)
        return tk.Flight(start, briefing, judge)


METER = tk.Task(
    name="read-meter",
    settings=MeterSettings,
    env=MeterEnv,
    metrics=(*tk.FLIGHT_METRICS, tk.Metric("dial_share", "mean", is_share=True)),
    classes=tk.ClassSet(names=("background", "meter"), scored=("meter",)),
    controllers={"default": MeterReader},
    scenarios=(Path(__file__).with_name("scenario.yaml"),),
)
