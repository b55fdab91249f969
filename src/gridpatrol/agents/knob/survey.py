"""Laying the drawing on the door before anything is touched, and noticing where it is wrong."""

from collections.abc import Iterator

from gridpatrol.agents.knob.hand import Attempt, Hand, Motion
from gridpatrol.agents.knob.knob_finder import AT_OVERVIEW_M, AT_READING_M, KnobFinder
from gridpatrol.agents.knob.panorama import Panorama
from gridpatrol.interfaces.door import DrawnKnob
from gridpatrol.interfaces.episode import SAME_TIME_S

AT_STOP_M, STOP_TIMEOUT_S = 0.002, 2.0
MAX_LOOKS = 20
MAX_WAIT_S = 10.0
CLOSE_LOOKS = 4
MAX_STRANGERS = 2  # that are worth a close look


def looks(hand: Hand) -> Iterator[None]:
    """Yield once a tick until `MAX_LOOKS` new masks have arrived, or the wait times out."""
    count, deadline_s = MAX_LOOKS, hand.time_s + MAX_WAIT_S
    while count and hand.time_s < deadline_s:
        yield
        count -= hand.has_new_mask


def _pan_over_row(finder: KnobFinder, hand: Hand) -> Motion:
    """Look at the group a piece at a time, through a lens too narrow to hold it."""
    panorama = Panorama(hand, *finder.row)
    for stop in panorama.stops(finder.sideways_rad):
        yield from hand.go(stop, AT_STOP_M, STOP_TIMEOUT_S)
        arrived_s = hand.time_s
        for _ in looks(hand):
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
    for _ in looks(hand):
        yield hand.command_toward(finder.overview, looking=True)
        finder.look_at_row()
        if finder.knows_the_row:
            return


def _has_handle(finder: KnobFinder, hand: Hand, knob: DrawnKnob, must_stand_out: bool) -> Attempt:
    """Go close to where a knob may be, and say whether most looks show a handle there."""
    finder.aim_at(knob)
    yield from hand.go(finder.reading_pose, AT_READING_M / 2)
    arrived_s, votes = hand.time_s, []
    for _ in looks(hand):
        yield hand.command_toward(finder.reading_pose, looking=True)
        if hand.has_new_mask and hand.mask_time_s > arrived_s:
            votes.append(finder.sees_handle(must_stand_out))
            if len(votes) == CLOSE_LOOKS:
                break
    return sum(votes) >= CLOSE_LOOKS / 2


def survey(finder: KnobFinder, hand: Hand) -> Attempt:
    """Match each group of controls that the job needs. Return whether the drawing fits them all."""
    for group in finder.groups:
        finder.turn_to_group(group)
        yield from _match_row(finder, hand)
        if not finder.knows_the_row:
            return False
        for knob in finder.unseen_knobs:
            if not (yield from _has_handle(finder, hand, knob, must_stand_out=False)):
                return False
        for place_m in finder.strangers_m[:MAX_STRANGERS]:
            stranger = DrawnKnob("", place_m, (), ())
            if (yield from _has_handle(finder, hand, stranger, must_stand_out=True)):
                return False
    return True
