import csv

from gridpatrol.storage.files import write_csv


def test_text_that_looks_like_a_formula_stays_text(tmp_path):
    write_csv(tmp_path / "t.csv", ["name", "number"], [["=1+1", -3], ['a,"b"\nc', 2]])
    with (tmp_path / "t.csv").open(newline="") as file:
        assert list(csv.reader(file))[1:] == [["'=1+1", "-3"], ['a,"b"\nc', "2"]]
