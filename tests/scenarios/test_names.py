"""A user's file or folder that has a built-in's name."""

import pytest

import gridpatrol
from gridpatrol.scenarios.suites import as_overrides, read_suite
from gridpatrol.training.recipe_files import recipe_document

MINE = "name: mine\ntask: knob-turn\nperception: oracle\n"
silent = pytest.mark.filterwarnings("error:.*built-in")


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def names(suite):
    return [scenario.name for scenario in read_suite(suite, {})]


@pytest.mark.parametrize("path", ["knob-turn", "knob-turn/a.yaml", "knob-turn/a.YML"])
def test_a_name_that_means_two_suites_is_refused_and_each_can_be_named(write, path):
    write(MINE, path)
    with pytest.raises(gridpatrol.InputError, match=r'"\./knob-turn" .* "suite:knob-turn"'):
        names("knob-turn")
    assert (names("./knob-turn"), names("suite:knob-turn")) == (["mine"], ["knob-turn"])


def test_a_base_is_looked_for_beside_the_file_that_extends_it(write):
    top = write("extends: knob-turn", "suite/top.yaml")
    write(MINE, "knob-turn")
    assert names(top) == ["top"]
    write(MINE, "suite/knob-turn")
    with pytest.raises(gridpatrol.InputError, match=r"top\.yaml:1: .*both a built-in suite"):
        names(top)


def test_a_recipe_of_a_built_ins_name_is_refused(write):
    write("extends: recipe:knob", "knob")
    with pytest.raises(gridpatrol.InputError, match="both a built-in recipe"):
        recipe_document("knob", {})
    assert recipe_document("./knob", {}).plain() == recipe_document("recipe:knob", {}).plain()


def test_a_model_of_a_built_ins_name_is_refused_and_a_trained_one_pointed_out(write):
    def model_of(name):
        (scenario,) = read_suite("knob-turn", as_overrides(perception=name))
        return scenario.cells[0].template.usual.perception

    card = write("", "knob")
    with pytest.raises(gridpatrol.InputError, match="both a built-in model"):
        model_of("knob")
    assert model_of("model:knob") == "knob"
    card.unlink()
    write("", "knob/recipe.yaml"), write("", "knob/model.yaml")
    with pytest.warns(UserWarning, match="built-in model, and not your"):
        assert model_of("knob") == "knob"


def test_a_file_whose_suffix_was_left_off_is_pointed_out_once(cli, write):
    mine = write(MINE, "knob-turn.yaml")
    result = cli("run", "knob-turn", "--dry-run")
    assert (result.exit_code, result.stderr.count(f"suite, and not your {mine}")) == (0, 1)


@silent
def test_a_file_may_be_called_after_the_suite_that_it_extends(write):
    write("extends: knob-turn\nname: mine", "knob-turn.yaml")
    assert names("knob-turn.yaml") == names(".") == ["mine"]


@silent
def test_an_output_folder_is_no_suite_and_no_recipe(stored_run, write):
    gridpatrol.rebuild(stored_run("knob-turn", "s"))
    write("", "knob/recipe.yaml"), write("", "knob/model.yaml")
    assert names("knob-turn") == ["knob-turn"]
    assert recipe_document("knob", {}).plain() == recipe_document("recipe:knob", {}).plain()
