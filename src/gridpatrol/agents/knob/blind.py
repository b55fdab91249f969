"""Baselines that never look, and must fail."""

from dataclasses import replace

import numpy as np

from gridpatrol.agents.knob.hand import TUNING, Hand, Motion
from gridpatrol.geometry.transforms import as_vec, pose_of
from gridpatrol.interfaces.arm import TICK_S, ArmCommand, KnobBriefing

CREEP_M = 0.45  # farther than any door is from the fingertips
CONTACT_N = 2.0


def operate_blind(briefing: KnobBriefing, hand: Hand) -> Motion:
    """Reach for where the briefing puts the knob, and turn it from local."""
    knob = briefing.target
    seat = briefing.door @ pose_of(position_m=(*knob.place_m, 0))
    if (yield from hand.grasp(seat, knob.angle_of("local"))):
        yield from hand.turn(seat, knob.remote_rad)
    yield from hand.let_go(seat)
    yield ArmCommand(finish=True)


def creep(briefing: KnobBriefing, hand: Hand) -> Motion:
    """Go straight ahead until something is felt, pinch, twist, back off and claim success."""
    ahead = ArmCommand(as_vec(TUNING.approach_mps * hand.pose[:3, 2]), skip_segmentation=True)
    for _ in range(round(CREEP_M / TUNING.approach_mps / TICK_S)):
        if hand.force_n > CONTACT_N:
            break
        yield ahead
    knob, still = briefing.target, ArmCommand(opening_m=0, skip_segmentation=True)
    turn_rad = knob.remote_rad - knob.angle_of("local")
    second = round(1 / TICK_S)
    yield from [still] * second
    yield from [
        replace(still, angular_velocity_rad_s=as_vec(-turn_rad * hand.pose[:3, 2]))
    ] * second
    yield from [replace(ahead, velocity_mps=as_vec(-np.array(ahead.velocity_mps)))] * second
    yield ArmCommand(finish=True)
