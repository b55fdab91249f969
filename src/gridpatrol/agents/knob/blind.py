"""The best that can be done from the briefing alone: a baseline that must fail."""

from gridpatrol.agents.knob.hand import Hand, Motion
from gridpatrol.core.arm import ArmCommand, KnobBriefing
from gridpatrol.core.geometry import pose_of


def operate_blind(briefing: KnobBriefing, hand: Hand) -> Motion:
    """Reaches for where the briefing puts the knob, taking it to be at local."""
    knob = briefing.target
    seat = briefing.door @ pose_of(position_m=(*knob.place_m, 0))
    if (yield from hand.grasp(seat, knob.positions_rad[knob.legends.index("LOCAL")])):
        yield from hand.turn(seat, knob.remote_rad)
    yield from hand.let_go(seat)
    yield ArmCommand(finish=True)
