import csv

import pytest

from gridpatrol.core.errors import InputError
from gridpatrol.core.files import filling, write_csv


def test_text_that_looks_like_a_formula_stays_text(tmp_path):
    write_csv(tmp_path / "t.csv", ["name", "number"], [["=1+1", -3], ['a,"b"\nc', 2]])
    with (tmp_path / "t.csv").open(newline="") as file:
        assert list(csv.reader(file))[1:] == [["'=1+1", "-3"], ['a,"b"\nc', "2"]]


def test_a_job_that_fails_leaves_its_folder_empty(tmp_path):
    with pytest.raises(RuntimeError), filling(tmp_path) as folder:
        (folder / "half").write_text("done")
        raise RuntimeError
    assert list(tmp_path.iterdir()) == []


def test_a_folder_with_files_is_refused(write, tmp_path):
    kept = write("mine")
    with pytest.raises(InputError, match="already holds files"), filling(tmp_path):
        pass
    assert kept.read_text() == "mine"
