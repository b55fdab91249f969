"""The built-in suites, models, recipes and robots."""

from pathlib import Path

from gridpatrol.errors import InputError, suggestion
from gridpatrol.perception.segmenters import BASELINES, MODELS
from gridpatrol.scenarios.inheritance import SUITES
from gridpatrol.scenarios.schema import SCHEMAS, schema_text
from gridpatrol.sim.robots.cards import ROBOTS
from gridpatrol.storage.files import read_text
from gridpatrol.training.recipe_files import RECIPES

_BASELINES = {name: str(segmenter.__doc__) for name, segmenter in BASELINES.items()}


def built_ins() -> dict[str, dict[str, str]]:
    """List the suites, models, recipes and robots, each with a line about it."""
    return {
        "Suites": SUITES.summaries(),
        "Models": MODELS.summaries() | _BASELINES,
        "Recipes": RECIPES.summaries(),
        "Robots": ROBOTS.summaries(),
    }


def _text(path: Path) -> str:
    text = read_text(path)
    # A copy of a card lies elsewhere, and must still find its model.
    weights = path.with_suffix(".onnx")
    return text.replace(f"model: {weights.name}", f"model: '{weights}'")


def built_in_text(name: str) -> str:
    """Give a built-in file to start from. A model and its recipe share a name, which
    means the recipe; `model:NAME` is the card."""
    wanted = name.strip().lower()
    texts = {name: f"# {about} It has no card.\n" for name, about in _BASELINES.items()}
    for catalogue in (ROBOTS, MODELS, RECIPES, SUITES):
        for found, path in catalogue.paths().items():
            texts[found] = texts[f"{catalogue.kind}:{found}"] = _text(path)
    if wanted.startswith("schema:") and (kind := wanted.removeprefix("schema:")) in SCHEMAS:
        return schema_text(kind)
    if wanted not in texts:
        plain = [known for known in texts if ":" not in known]
        raise InputError(f'nothing built in is called "{name}". {suggestion(name, plain)}')
    return texts[wanted]
