"""The pages for contributors describe the package as it is."""

import re
from dataclasses import fields
from pathlib import Path
from types import ModuleType

import pytest

from gridpatrol import toolkit

ROOT = Path(__file__).parents[1]
GUIDE = (ROOT / "docs/toolkit.md").read_text()


@pytest.mark.parametrize("page", ["architecture", "add-a-task"])
def test_every_path_that_a_page_gives_exists(page):
    paths = re.findall(r"`(\w+/[\w/.-]*)`", (ROOT / f"docs/{page}.md").read_text())
    paths = [path for path in paths if not path.startswith("gridpatrol/")]  # a Gymnasium id
    assert len(paths) > 5
    homes = ROOT, ROOT / "src/gridpatrol"
    assert [path for path in paths if not any((home / path).exists() for home in homes)] == []


def test_the_guide_describes_every_name_of_the_toolkit_and_every_field_of_a_task():
    names = {
        name
        for name, value in vars(toolkit).items()
        if not name.startswith("_") and not isinstance(value, ModuleType)
    }
    names |= {field.name for field in fields(toolkit.Task)} - {"source"}
    assert {name for name in names if f"`{name}`" not in GUIDE} == set()
