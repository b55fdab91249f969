import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gridpatrol.errors import InputError
from gridpatrol.storage.files import write_atomically
from gridpatrol.storage.folders import locked, staged_output


def fill(folder, replacing=None, **texts):
    with staged_output(folder, replacing) as new:
        for name, text in texts.items():
            (new / name).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


def test_a_job_that_fails_leaves_its_folder_empty(tmp_path):
    with pytest.raises(RuntimeError), staged_output(tmp_path) as folder:
        (folder / "half").write_text("done")
        raise RuntimeError
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("replacing", [None, "render"])
def test_a_folder_with_files_is_refused_and_left_as_it_was(write, tmp_path, replacing):
    kept = write("mine", "a")
    with pytest.raises(InputError, match="already holds files"):
        fill(tmp_path, replacing, a="new")
    assert list(tmp_path.iterdir()) == [kept] and kept.read_text() == "mine"


def test_a_second_writer_is_refused_and_the_first_loses_nothing(tmp_path):
    with staged_output(tmp_path) as folder:
        (folder / "a").write_text("first")
        for _ in range(2):
            with pytest.raises(InputError, match="another run is writing"):
                fill(tmp_path, a="second")
    assert contents(tmp_path) == {"a": "first"}
    with locked(tmp_path):
        pass
    assert list(tmp_path.iterdir()) == [tmp_path / "a"]


def test_a_command_replaces_only_what_it_wrote_itself(tmp_path):
    fill(tmp_path, "render", a="1", b="1")
    fill(tmp_path, "render", a="2")
    assert contents(tmp_path) == {"a": "2"}
    with pytest.raises(InputError, match="did not write, such as a"):
        fill(tmp_path, "check", a="3")
    (tmp_path / "a").write_text("retouched")
    with pytest.raises(InputError, match="did not write, such as a"):
        fill(tmp_path, "render", a="3")
    assert contents(tmp_path) == {"a": "retouched"}


@pytest.mark.parametrize("replacing", [None, "render"])
def test_the_same_job_works_after_a_kill_at_any_move(tmp_path, monkeypatch, replacing):
    """A copy of the folder before each rename is what a kill at that moment would leave."""
    left, replace = [], Path.replace

    def copy_first(path, target):
        left.append(shutil.copytree(tmp_path / "out", tmp_path / f"killed-{len(left)}"))
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copy_first)
        fill(tmp_path / "out", replacing, a="1", b="1")
    assert len(contents(left[-1])) == 1
    for folder in left:
        fill(folder, replacing, a="2", b="2")
        assert contents(folder) == {"a": "2", "b": "2"} and not list(folder.glob(".*partial*"))


def test_an_error_names_the_file_where_the_user_expects_it(tmp_path):
    with pytest.raises(InputError) as raised, staged_output(tmp_path) as folder:
        (folder / "masks").touch()
        write_atomically(folder / "masks/a.png", b"")
    assert str(raised.value).startswith(f"{tmp_path}/masks/a.png: ")


@pytest.mark.slow
def test_sigterm_stops_a_command_in_order(write, tmp_path):
    write("import time\ndef make():\n    return lambda rgb: time.sleep(300)", "slow.py")
    write("model: slow.py:make\ninputs: {x: {source: rgb}}\nclasses: [background, knob]", "c.yaml")
    write(b"P6 1 1 255 abc", "a.ppm")
    launch = "from gridpatrol.cli.main import main; main()"
    command = [sys.executable, "-c", launch, "segment", "c.yaml", "a.ppm", "--out", "out"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as running:
        while running.poll() is None and not list(tmp_path.glob("out/.partial-*/classes.txt")):
            time.sleep(0.05)
        running.terminate()
        assert running.communicate(timeout=60)[1] == "Interrupted.\n"
    assert running.returncode == 128 + signal.SIGTERM
    assert list((tmp_path / "out").iterdir()) == []
