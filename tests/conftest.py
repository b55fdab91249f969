from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from gridpatrol.cli.main import app
from gridpatrol.core.seeds import Seed
from gridpatrol.sim.worlds.pylon.world import PylonWorldSettings, build_world

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def pylon_world():
    return build_world(PylonWorldSettings(), Seed(0, "train"))


@pytest.fixture
def write(tmp_path):
    def write_file(text, name="my.yaml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write_file


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, [str(w) for w in words], catch_exceptions=False)


@pytest.fixture
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real photographs are not part of this repository")
    return folder
