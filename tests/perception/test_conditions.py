import pytest

from gridpatrol.errors import InputError
from gridpatrol.perception.conditions import read_conditions, scores_by_band

FRAMES = ["000000", "000010"]
CLEAN = {"000000": {"m": 0.505, "deg": 17.168}, "000010": {"m": 1234.5, "deg": -3}}


@pytest.mark.parametrize(
    "text",
    [
        "frame,m,deg\n0,0.505,17.168\n10,1234.5,-3",
        "Filename,m,deg\n000000.png,.505,17.168\nrgb\\000010.PNG,1.2345E+03,-3",
        "frame;m;deg\r\n0;0,505;17,168\r\n10;1.234,5;-3\r\n;;\r\n",
        'frame,m,deg\n0,"0,505","17,168"\n10,"1234,5",-3',
        'frame,m,deg\n0,0.505,17.168\n10,"1,234.50",\N{MINUS SIGN}3',
        "\ufeffsep=;\nFlight 7;;\n\nm; Frame;deg;\n0.505;'000000;17.168;\n1234.5;10;-3;",
        "frame,m,deg\n0,0.505 m,17.168°\n10,1234.5 m,-3°",
        "frame\tm\tdeg\n0\t0,505\t17,168\n10\t1 234,5\t-3",
    ],
)
def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_numbers(write, text):
    assert read_conditions(write(text), FRAMES) == (CLEAN, [])


def test_notes_are_named_and_an_empty_cell_leaves_out_only_its_own_band(write):
    path = write("frame,m,deg,Notes\n0,,20,geprüft\n10,2\n20,n/a,30,2".encode("cp1252"))
    found, texts = read_conditions(path, frames := ["00", "10", "20"])
    assert (found, texts) == ({"00": {"deg": 20}, "10": {"m": 2}, "20": {"deg": 30}}, ["Notes"])
    bands = scores_by_band(found, frames, lambda names: {})
    assert {name: sum(b.frames for b in own) for name, own in bands.items()} == {"m": 1, "deg": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ':1: expected a header with a column named "frame"'),
        ("frame,m\n7,3", ':2: the frame "7" has no picture'),
        ("frame,m\n1,3", ':2: the frame "1" could be 01 or 001'),
        ("frame,m\n2,3\n2.png,4", ':3: the frame "2" is repeated'),
        ("frame,m\n2,0,5", ":2: expected 2 columns"),
        ('frame,m\n2,"1,234"', ':2: "1,234" could be 1234 or 1.234'),
        ("frame,m\n01,1\n001,2\n2,3..5", ':4: expected a number or an empty cell, not "3..5"'),
    ],
)
def test_what_is_wrong_or_ambiguous_names_its_line(write, text, message):
    with pytest.raises(InputError, match=message):
        read_conditions(write(text), ["01", "001", "2"])


def test_cells_in_different_units_are_not_compared(write):
    assert read_conditions(write("frame,far\n0,5 m\n10,7 ft"), FRAMES) == ({}, ["far"])


@pytest.mark.parametrize(("text", "line"), [("frame;Temp °C\né;3", 1), ("frame;m\né;3", 2)])
def test_a_name_in_another_encoding_is_refused_and_never_garbled(write, text, line):
    assert read_conditions(write(text.encode()), ["é"])[0] == {"é": {text[6:-4]: 3}}
    with pytest.raises(InputError, match=f':{line}: .* not UTF-8 text. Save .* "CSV UTF-8"'):
        read_conditions(write(text.encode("cp1252")), ["é"])
