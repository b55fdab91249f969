"""The one way in which reports write a number. `page/scripts/text.js` follows the same rule."""

import math
from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Literal

from gridpatrol.interfaces.story import Reason

# A share is a whole percentage, a score has two decimals, and the rest have three digits.
Style = Literal["share", "score", "plain"]
MAX_DECIMALS, MAX_EXTRA_DIGITS = 6, 4
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def number_text(value: float, style: Style = "plain", extra_digits: int = 0) -> str:
    if not math.isfinite(value):
        return str(value)
    exact = Decimal(repr(float(value))) * (100 if style == "share" else 1)
    usual = {"share": 0, "score": 2}.get(style, min(max(2 - exact.adjusted(), 0), MAX_DECIMALS))
    rounded = exact.quantize(Decimal(10) ** -(usual + extra_digits), context=_ROUNDING)
    whole, _, decimals = f"{rounded:z,f}".partition(".")
    decimals = decimals.rstrip("0").ljust(2 if style == "score" else 0, "0")
    return whole + (f".{decimals}" if decimals else "") + ("%" if style == "share" else "")


def extra_digits(values: Iterable[float | None], limits: Sequence[float], style: Style) -> int:
    """Count the digits to add, so that no value reads as a limit that it differs from."""
    pairs = [(v, limit) for v in values for limit in limits if v is not None and v != limit]
    for extra in range(MAX_EXTRA_DIGITS + 1):
        if all(number_text(a, style, extra) != number_text(b, style, extra) for a, b in pairs):
            return extra
    return 0


def limit_text(limit: float, style: Style = "plain") -> str:
    """Write a limit that the user gave, with all its digits."""
    return number_text(limit, style, MAX_EXTRA_DIGITS)


def reason_text(reason: Reason) -> str:
    """Write a judge's numbers into its sentence."""
    style: Style = "share" if reason.unit == "%" else "plain"
    unit = {"%": "", "°": "°", "": ""}.get(reason.unit, f" {reason.unit}")
    extra = extra_digits([reason.value], [] if reason.limit is None else [reason.limit], style)
    text = reason.text
    for name, number in (("{value}", reason.value), ("{limit}", reason.limit)):
        told = "an unknown amount" if number is None else number_text(number, style, extra) + unit
        text = text.replace(name, told)
    return text
