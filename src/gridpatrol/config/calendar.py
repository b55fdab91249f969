"""A time of year, such as "07-15 14:00", on a calendar that has a 29 February."""

import re
from datetime import datetime, timedelta
from typing import Annotated, NewType

from pydantic import BeforeValidator

YEAR_MINUTES = 366 * 24 * 60
_NEW_YEAR = datetime(2000, 1, 1)
_FORM = re.compile(r"(?:\d{4}[-/])?(\d\d?)[-/](\d\d?)[ T]+(\d\d?):([0-5]\d)(?::00)?", re.ASCII)


def day_minutes(month: int, day: int) -> int:
    """Count the minutes from New Year to the start of a day."""
    return (_NEW_YEAR.replace(month=month, day=day) - _NEW_YEAR).days * 24 * 60


def parse_time_of_year(text: object) -> int:
    """Parse a time as minutes from New Year. A year before the month is ignored."""
    found = _FORM.fullmatch(str(text).strip())
    month, day, hour, minute = map(int, found.groups()) if found else (0, 0, 0, 0)
    try:
        if 60 * hour + minute <= 24 * 60:
            return (day_minutes(month, day) + 60 * hour + minute) % YEAR_MINUTES
    except ValueError:
        pass
    raise ValueError(
        'a time is month, day, hour and minute, as in "07-15 14:00", and a range of them '
        '{uniform: ["07-01 00:00", "07-31 24:00"]}'
    )


def to_datetime(minutes: int) -> datetime:
    return _NEW_YEAR + timedelta(minutes=minutes % YEAR_MINUTES)


def format_time_of_year(minutes: int) -> str:
    return f"{to_datetime(minutes):%m-%d %H:%M}"


Time = NewType("Time", str)
TimeOfYear = Annotated[
    Time, BeforeValidator(lambda text: format_time_of_year(parse_time_of_year(text)))
]
