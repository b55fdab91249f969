"""What an inspection's story says of its photographs: which counted, and why the others did not."""

from dataclasses import replace

from gridpatrol.envs.pylon.framing import BEHIND, MIN_VISIBLE_SHARE
from gridpatrol.envs.pylon.ledger import PhotoLedger
from gridpatrol.envs.pylon.photos import JudgedPhoto, PhotoQuality, is_judged
from gridpatrol.interfaces.drone import MIN_HEIGHT_SHARE, PhotoRule
from gridpatrol.interfaces.episode import Outcome
from gridpatrol.interfaces.story import Event, Reason

_CLAUSES = {
    "mm_per_px": ("a pixel covered {value}, and may cover {limit}.", "mm"),
    "blur_px": ("the motion blur was {value}, and may be {limit}.", "px"),
    "contrast_to_noise": ("the contrast to noise was {value}, and must be {limit}.", ""),
}


def _framing_fault(name: str, slack: float) -> Reason:
    """Turn one of `view_slacks` back into what was measured."""
    return {
        BEHIND: Reason("No string was in front of the camera."),
        "cut": Reason("The string was not wholly in the picture."),
        "off_centre": Reason(
            "The string was {value} of the picture off centre, and may be {limit}.",
            (1 - slack) / 6,
            1 / 6,
            "%",
        ),
        "too_small": Reason(
            "The string filled {value} of the picture's height, and must fill {limit}.",
            MIN_HEIGHT_SHARE * (1 + slack / 2),
            MIN_HEIGHT_SHARE,
            "%",
        ),
        "hidden": Reason(
            "Only {value} of the string was unhidden, and {limit} must be.",
            MIN_VISIBLE_SHARE + slack * (1 - MIN_VISIBLE_SHARE),
            MIN_VISIBLE_SHARE,
            "%",
        ),
    }[name]


def _quality_faults(quality: PhotoQuality, rule: PhotoRule) -> list[Reason]:
    bands: list[str | None] = [band for band in quality.bands if is_judged(band, rule)]
    return [
        Reason(
            f"In the {band or 'visible'} band {_CLAUSES[clause][0]}",
            getattr(quality.bands[band] if band else quality, clause),
            getattr(rule, clause),
            _CLAUSES[clause][1],
        )
        for band in bands or [None]
        for clause, slack in quality.slacks(rule, band).items()
        if slack < 0
    ]


def _event(number: int, time_s: float, photo: JudgedPhoto, rule: PhotoRule) -> Event:
    strings, faults = photo.accepted, []
    if not strings and photo.qualities:
        strings = [max(photo.qualities, key=photo.slacks.__getitem__)]
        faults = _quality_faults(photo.qualities[strings[0]], rule)
    elif not strings:
        strings = [photo.best_framed]
        framing = photo.framings[strings[0]].items()
        faults = [_framing_fault(name, slack) for name, slack in framing if slack < 0]
    label = f"Photograph {number}, of string {' and '.join(map(str, strings))}"
    return Event(time_s, label, "photo", faults)


def with_photo_story(
    outcome: Outcome, ledger: PhotoLedger, rule: PhotoRule, wanted: int, max_photos: int
) -> Outcome:
    """Add each photograph as an event, and the reasons for the causes that concern them."""
    pages = zip(ledger.album.pages.items(), ledger.photos, strict=True)
    events = [_event(number, page.time_s, photo, rule) for (number, page), photo in pages]
    done = int((ledger.slacks >= 0).sum())
    shown = f"{done} of {wanted} string{'' if wanted == 1 else 's'} photographed well"
    reasons = {
        "too_many_photos": Reason(
            "The drone took {value} photographs, and may take {limit}.", len(events), max_photos
        ),
        "missed_string": Reason(f"The drone finished with {shown}.", done, wanted),
    }
    if outcome.reason and outcome.cause == "timeout":
        late = f"The time limit of {{limit}} ran out, with {shown}."
        reasons["timeout"] = replace(outcome.reason, text=late)
    for number, (event, photo) in enumerate(zip(events, ledger.photos, strict=True), 1):
        for index in (index for index in photo.qualities if ledger.slacks[index] < 0):
            fault = _quality_faults(photo.qualities[index], rule)[0]
            text = f"Photograph {number} does not show string {index}'s discs: i{fault.text[1:]}"
            reasons["unusable_photo"] = replace(fault, text=text, time_s=event.time_s)
    return outcome.with_story(reasons, events=events)
