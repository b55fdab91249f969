from typing import Literal

import pytest

from gridpatrol.config.documents import to_node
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
