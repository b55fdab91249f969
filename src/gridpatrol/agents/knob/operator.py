"""The default controller: eye-in-hand servoing from masks and depth.

It stands back to match the row of knobs to the drawing, squares up to the door, centres on the
local/remote knob and reads its handle. Then it grasps, turns, lets go and looks again. Whenever
what it sees does not fit the drawing, or the job cannot be done within the briefing's limits of
force and torque, it declines.
"""

from collections.abc import Iterator

from gridpatrol.agents.knob.hand import TUNING, Hand, Motion
from gridpatrol.agents.knob.knob_finder import AT_OVERVIEW_M, AT_READING_M, KnobFinder
from gridpatrol.agents.knob.panorama import Panorama
from gridpatrol.interfaces.arm import ArmCommand, KnobBriefing
from gridpatrol.interfaces.episode import SAME_TIME_S

AT_STOP_M, STOP_TIMEOUT_S = 0.002, 2.0
MAX_LOOKS = 20
MAX_WAIT_S = 10.0
MAX_TURNS = 3


def _looks(hand: Hand) -> Iterator[None]:
    """Yield once a tick until `MAX_LOOKS` new masks have arrived, or the wait times out."""
    left, deadline_s = MAX_LOOKS, hand.time_s + MAX_WAIT_S
    while left and hand.time_s < deadline_s:
        yield
        left -= hand.has_new_mask


def _pan_over_row(finder: KnobFinder, hand: Hand) -> Motion:
    """Look at the row a piece at a time, through a lens too narrow to hold it."""
    panorama = Panorama(hand, *finder.row)
    for stop in panorama.stops(finder.sideways_rad):
        yield from hand.go(stop, AT_STOP_M, STOP_TIMEOUT_S)
        arrived_s = hand.time_s
        for _ in _looks(hand):
            yield hand.command_toward(stop, looking=True)
            if hand.mask_time_s > arrived_s + SAME_TIME_S:
                panorama.add(hand)
                break
    finder.look_at_panorama(panorama)


def _match_row(finder: KnobFinder, hand: Hand) -> Motion:
    yield from hand.go(finder.overview, AT_OVERVIEW_M)
    if not finder.row_fits_in_view:
        yield from _pan_over_row(finder, hand)
        return
    for _ in _looks(hand):
        yield hand.command_toward(finder.overview, looking=True)
        finder.look_at_row()
        if finder.knows_the_row:
            return


def _read_position(finder: KnobFinder, hand: Hand) -> Motion:
    finder.forget_position()
    yield from hand.go(finder.reading_pose, AT_READING_M)
    for _ in _looks(hand):
        yield hand.command_toward(finder.reading_pose, looking=True)
        finder.look_at_handle()
        if finder.position_rad is not None:
            return


def operate(briefing: KnobBriefing, hand: Hand) -> Motion:
    """Turn the knob, and finish only once the handle has been seen at remote."""
    finder, remote_rad = KnobFinder(briefing, hand), briefing.target.remote_rad
    pitch_rad = briefing.target.positions_rad[1] - briefing.target.positions_rad[0]
    yield from _match_row(finder, hand)
    if not finder.knows_the_row:
        return
    can_turn = briefing.force_limit_n >= TUNING.min_force_limit_n
    for turns_left in reversed(range(MAX_TURNS + 1)):
        yield from _read_position(finder, hand)
        if finder.position_rad == remote_rad:
            yield ArmCommand(finish=True)
        if finder.position_rad is None or not (turns_left and can_turn):
            return
        if (yield from hand.grasp(finder.seat, finder.position_rad, briefing.force_limit_n)):
            can_turn = yield from hand.turn(
                finder.seat, remote_rad, briefing.torque_limit_nm, pitch_rad
            )
        yield from hand.let_go(finder.seat)
