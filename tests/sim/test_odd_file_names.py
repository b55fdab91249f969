import os
from pathlib import Path

from gridpatrol.scenarios.suites import as_overrides, read_one_scenario


def test_a_sites_files_may_have_names_that_are_not_utf8(write):
    def copy(name, old="", new=""):
        text = (Path(__file__).parents[2] / "examples" / name).read_text().replace(old, new)
        return write(text, os.fsdecode(b"caf\xe9") + Path(name).suffix)

    settings = {
        "cameras.calibration": copy("camera/calibration.yaml"),
        "cameras.size_px": [320, 240],
        "world.tower": {"mesh": copy("tower/tower.obj"), "units": "mm"},
        "world.weather": {
            "file": copy("weather/two-days.epw", ",30,9", ",,9"),
            "time": "7-15 9:00",
        },
    }
    cell = read_one_scenario("pylon-inspection", as_overrides(settings)).cells[0]
    tower, weather = cell.task.notes(cell.template.usual)
    assert tower.startswith(r"caf\udce9.obj: 39.1 m high")
    assert weather.startswith(r"caf\udce9.epw lacks the visibility")
    assert cell.template.usual.cameras.lens.calibration.focal_px == (1340 / 4, 1336 / 4)
