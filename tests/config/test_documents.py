import os

import pytest

from gridpatrol.config.documents import parse_assignment, read_document, read_documents
from gridpatrol.errors import InputError


def test_scalars_mean_what_people_expect(write):
    document = read_document(write("a: 1e-3\nb: 010\nc: 14:00\nd: no\ne: True\nf: '7'\n"))
    assert document.plain() == {"a": 0.001, "b": 10, "c": "14:00", "d": "no", "e": True, "f": "7"}


def test_a_byte_order_mark_and_crlf_change_nothing(write):
    saved = write("\ufeffname: 铁塔\r\nworld:\r\n  wind_mps: 2\r\n")
    assert read_document(saved).plain() == {"name": "铁塔", "world": {"wind_mps": 2}}


def test_a_dotted_key_joins_its_section(write):
    document = read_document(write("world: {crane: true}\nworld.wind_mps: 2\n"))
    assert document.plain() == {"world": {"crane": True, "wind_mps": 2}}


def test_dashes_divide_documents(write):
    assert [d.plain() for d in read_documents(write("---\na: 1\n---\na: 2\n---\n"))] == [
        {"a": 1},
        {"a": 2},
    ]


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "my.yaml: the file is empty"),
        ("a: 1\nb: 2\na: 3\n", r'my.yaml:3: the key "a" is repeated'),
        ("a:\n\tb: 1\n", "my.yaml:2: .*not tabs"),
        ("a:\xa01\nb: 2\n", "no-break space"),
        ("- 1\n", "key: value"),
        ("a: 1".encode("utf-16"), "not UTF-8"),
        (BOMB, "past the limit"),
        ("a: &loop [*loop]", "past the limit"),
        ("a: " + "[" * 5000, "past the limit"),
        ("#" * 2**21, "larger than the limit"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_named_with_its_cause(write, content, message):
    with pytest.raises(InputError, match=message):
        read_document(write(content))


def test_a_merge_key_brings_in_an_anchors_keys(write):
    document = read_document(write("a: &base {x: 1, y: 2}\nb: {<<: *base, y: 3}"))
    assert document.plain()["b"] == {"x": 1, "y": 3}


LONG = "x" * 60_000
MERGES = "m0: &m0 {a: 1}\n" + "".join(
    f"m{n + 1}: &m{n + 1} {{<<: [{f'*m{n}, ' * 30}]}}\n" for n in range(4)
)


@pytest.mark.parametrize(
    "text",
    [
        BOMB,
        MERGES,
        f"a: &a {LONG}\nb: [{'*a, ' * 20}]",
        f"a: &a {LONG}\nb: [{'{*a : 1}, ' * 20}]",
        f"a: &a {{? {LONG} : 1}}\nb: [{'{<<: *a}, ' * 20}]",
    ],
    ids=["lists", "merges", "a long text", "a long key", "a long key merged"],
)
def test_an_alias_counts_as_all_that_it_stands_for(write, text):
    unread = "\nc: 1\n]"  # reading stops before this mistake
    with pytest.raises(InputError, match=r"my.yaml:\d+: past the limit.*alias"):
        read_document(write(text + unread))
    with pytest.raises(InputError, match=r"(?s)^--set key=.{,200}: past the limit.*alias"):
        parse_assignment(f"key={text}", "--set")


def test_an_option_keeps_a_file_name_that_is_not_utf8():
    name = os.fsdecode(b"m\xe9t\xe9o.epw")
    assert parse_assignment(f"weather={{file: {name}}}", "--set")[1].plain() == {"file": name}
