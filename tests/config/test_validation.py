from typing import Literal

import pytest

from gridpatrol.config.documents import parse, to_node
from gridpatrol.config.settings import Settings
from gridpatrol.config.validation import validate
from gridpatrol.errors import InputError


class Line(Settings):
    voltage_kv: Literal[110, 220]


@pytest.mark.parametrize(
    ("given", "message"), [(400, "Choose from: 110, 220"), ("110", "110 without quotes")]
)
def test_a_choice_of_numbers_is_explained(given, message):
    with pytest.raises(InputError, match=message):
        validate(Line, to_node({"voltage_kv": given}, "here"))


def test_leading_zeros_stay_in_a_name_and_mean_nothing_in_a_number():
    class Row(Settings):
        names: tuple[str, ...]
        count: int
        width_m: float

    row = validate(Row, parse("{names: [01, 010, 7], count: 010, width_m: 02}", "row")[0])
    assert (row.names, str(row.count), str(row.width_m)) == (("01", "010", "7"), "10", "2.0")
