"""Refusing a job that cannot be flown, or whose settings would do nothing."""

import numpy as np

from gridpatrol.envs.drone.airspace import CEILING_M, SITE_RADIUS_M
from gridpatrol.envs.pylon.findings import METRICS as FINDING_METRICS
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.envs.pylon.starts import MAX_BEARING_DEG
from gridpatrol.errors import InputError
from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.interfaces.drone import MIN_HEIGHT_SHARE
from gridpatrol.sim.robots.drone import DroneSettings
from gridpatrol.sim.worlds.pylon.design import DISC_PITCH_M, VOLTAGES
from gridpatrol.sim.worlds.pylon.mesh_tower import MeshTower
from gridpatrol.sim.worlds.pylon.world import PylonWorldSettings

WORKING_ROOM_M = 10.0  # between a string and the edge of the site
MIN_STRING_HEIGHT_M = 1.0


def shortest_string_m(world: PylonWorldSettings) -> float:
    """Return the length of the shortest string that these settings can give."""
    tower = world.tower
    if isinstance(tower, MeshTower):
        ours_m = VOLTAGES[tower.voltage].discs[0] * DISC_PITCH_M
        own_m = [string.length_m for string in tower.stood().strings]
        return min([*own_m, ours_m] if tower.attachments else own_m, default=ours_m)
    discs = VOLTAGES[int(tower.partition("kv")[0])].discs[0] + tower.endswith("tension")
    return discs * DISC_PITCH_M


def photo_lens(settings: PylonSettings) -> Intrinsics:
    """Give the still camera's lens at its greatest zoom, if its picture alone is judged."""
    is_video = settings.goal == "approach" or settings.rules.photo.band in ("thermal", "both")
    still = None if is_video else settings.robot.still
    return still.zoomed(still.max_zoom) if still else settings.cameras.lens


def framing_range_m(settings: PylonSettings) -> float:
    """Return the greatest range at which the shortest string fills enough of a photograph."""
    lens = photo_lens(settings)
    return shortest_string_m(settings.world) / MIN_HEIGHT_SHARE * lens.focal_px / lens.height_px


def _check_site(tower: MeshTower) -> None:
    stood = tower.stood()
    if not (tower.attachments or stood.strings):
        raise InputError(
            f'{tower.mesh}: it has no string to inspect. In "world.tower", give some "parts" the '
            'class insulator, or list "attachments" for ours to hang from.'
        )
    drop_m = VOLTAGES[tower.voltage].discs[1] * DISC_PITCH_M * (tower.duty == "suspension")
    places_m = [*(s.centre_m for s in stood.strings), *(stood.attachments_m - (0, 0, drop_m))]
    for x_m, y_m, height_m in places_m:
        out_m = np.hypot(x_m, y_m)
        is_at_height = MIN_STRING_HEIGHT_M <= height_m <= CEILING_M - WORKING_ROOM_M
        if out_m > SITE_RADIUS_M - WORKING_ROOM_M or not is_at_height:
            raise InputError(
                f"{tower.mesh}: a string lies {out_m:.0f} m from the tower's axis and "
                f"{height_m:.1f} m above its feet, where the drone cannot photograph it. Strings "
                f"must be within {SITE_RADIUS_M - WORKING_ROOM_M:g} m, and {MIN_STRING_HEIGHT_M:g} "
                f"to {CEILING_M - WORKING_ROOM_M:g} m up. Give the file one tower, or give the "
                'other "parts" the class ignore.'
            )


def _check_line_is_there(world: PylonWorldSettings, tower: MeshTower) -> None:
    """Refuse settings for clamps and wires that a user's mesh does not have."""
    if world.hot_clamps > (phases := len(tower.attachments)):
        raise InputError(
            f'"world.hot_clamps" is {world.hot_clamps}, and {tower.mesh.name} has clamps for '
            f'{f"only {phases}" if phases else "none"}. List a point in "world.tower.attachments" '
            "for each phase that is to overheat."
        )
    has_own_wires = any(
        rule.label == "conductor" and rule.material is None for rule, _ in tower.stood().pieces
    )
    usual_a = PylonWorldSettings.model_fields["current_a"].default
    idle = {
        "world.current_a": world.current_a != usual_a and not has_own_wires,
        "world.tower.duty": tower.duty != "suspension",
    }
    for key in (key for key, is_idle in idle.items() if is_idle and not phases):
        raise InputError(
            f'"{key}" would do nothing, since none of our strings and wires hang from '
            f'{tower.mesh.name}. Remove it, or list "world.tower.attachments".'
        )


def check_job(settings: PylonSettings) -> None:
    if settings.goal == "approach" and abs(settings.world.view_angle_deg or 0) > MAX_BEARING_DEG:
        raise InputError(
            f'for an approach, "world.view_angle_deg" is within {MAX_BEARING_DEG} of 0. '
            "Further round, the drone would start among the wires."
        )
    if isinstance(tower := settings.world.tower, MeshTower):
        _check_site(tower)
        _check_line_is_there(settings.world, tower)


def job_notes(settings: PylonSettings) -> list[str]:
    """Say what was made of the user's files, and whether the photo rule can be met."""
    world, rules = settings.world, settings.rules
    notes = [world.tower.description()] if isinstance(world.tower, MeshTower) else []
    notes += world.land_notes() + world.weather_notes()
    range_m = min(rules.photo.max_range_m(photo_lens(settings)), framing_range_m(settings))
    if range_m < rules.clearance_m + settings.robot.radius_m:
        notes.append(
            f"This camera meets the photo rule only within {range_m:.1f} m of the shortest "
            "string, which is inside the clearance."
        )
    return notes


def _inactive_navigation(drone: DroneSettings) -> dict[str, str]:
    """Find the settings that shape a failure of navigation which is itself off."""
    failures = {
        "gnss_outage_delay_s": "gnss_outage_s",
        "drift_mps2": "gnss_outage_s",
        "gnss_jump_every_s": "gnss_jump_m",
    }
    return {
        f"drone.{key}": f'it needs a "drone.{failure}" above 0'
        for key, failure in failures.items()
        if key in drone.model_fields_set and not getattr(drone, failure)
    }


def inactive(settings: PylonSettings) -> dict[str, str]:
    """Give the reason for each metric of findings, and each setting, that comes to nothing."""
    world, reasons = settings.world, {}
    if zeros := [
        k for k in ("hot_clamps", "hot_clamp_rise_k", "current_a") if not getattr(world, k)
    ]:
        cold = f'no clamp overheats, since "world.{zeros[0]}" is 0'
        of_faults = "fault_recall", "severity_accuracy", "rise_error_k"
        reasons = {m.name: cold for m in FINDING_METRICS if m.name.startswith(of_faults)}
        usual_k = PylonWorldSettings.model_fields["hot_clamp_rise_k"].default
        if world.hot_clamp_rise_k not in (0, usual_k):
            reasons["world.hot_clamp_rise_k"] = cold
    reasons |= _inactive_navigation(settings.drone)
    counts = dict(world.defects)
    reasons |= {f"defect_recall.{k}": f'"world.defects.{k}" is 0' for k in counts if not counts[k]}
    if not any(counts.values()):
        of_defects = ["defects_photographed", "defect_recall", "defect_place_error_m"]
        reasons |= dict.fromkeys(of_defects, '"world.defects" asks for none')
        if not getattr(settings, "inspector", None):
            reasons["false_defects"] = 'with no "world.defects", it needs an "inspector"'
    if settings.goal == "approach":
        if getattr(settings, "inspector", None):
            reasons["inspector"] = 'photographs are read only with "goal: inspect"'
        reasons |= {
            m.name: 'findings are scored only with "goal: inspect"' for m in FINDING_METRICS
        }
    return reasons
