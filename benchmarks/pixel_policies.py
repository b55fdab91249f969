"""Does a policy that reads pixels care which masks it learnt on?

python benchmarks/pixel_policies.py OUT [--seeds 3] [--episodes 20] [--set KEY=VALUE]

With each seed it trains the recipe approach-pixels on true, spoiled and network masks, and tests
the three policies with the network in `field` worlds, by day and at night. The same command
resumes. `python benchmarks/figures --only masks --masks OUT` then stores the results.
"""

import argparse
from pathlib import Path

import yaml
from figures.figure import FIRST_SEED, claim

import gridpatrol
from gridpatrol.cli.options import parse_settings
from gridpatrol.storage.files import write_atomically, write_json

RECIPE, TASK = "approach-pixels", "pylon-inspection"
ERRORS = {
    "drop_rate": {"uniform": [0, 0.1]},
    "miss_rate": {"uniform": [0, 0.15]},
    "false_rate": {"uniform": [0, 0.01]},
    "shift_px": {"uniform": [0, 2]},
    "erode_px": {"uniform": [-1.2, 1.2]},
}
MASKS = {
    "true": {"perception": "oracle"},
    "spoiled": {"perception": "oracle", "degrade": ERRORS},
    "network": {},
}
LIGHTS = {"day": "noon", "night": "night"}
TEST = {"goal": "approach", "require": None, "keep_photos": "none"}


def train(seed, options):
    """Train one policy on each kind of mask. They share their worlds, starts and first weights."""
    folders = {masks: options.out.resolve() / f"{masks}-{seed}" for masks in MASKS}
    for masks, folder in folders.items():
        settings = parse_settings(options.set) | MASKS[masks] | {"seed": seed}
        print(folder.name, gridpatrol.train(RECIPE, folder, settings, options.device)[-1])
    return [str(folder / "model.yaml") for folder in folders.values()]


def test(seed, cards, options):
    """Test one seed's policies in the same worlds, which no other seed's meet."""
    found = gridpatrol.run(
        "field",
        out=options.out / f"test-{seed}",
        episodes=options.episodes,
        seed=FIRST_SEED + seed * options.episodes,
        settings=TEST,
        vary={"controller": cards, "world.lighting": list(LIGHTS.values())},
        device=options.device,
    )
    names = [{"masks": masks, "test": light} for masks in MASKS for light in LIGHTS]
    for name, cell in zip(names, found.cells, strict=True):
        yield {
            **{"task": TASK, "seed": seed, **name, "episodes": cell.episodes},
            "successes": sum(record.status == "success" for record in cell.records),
            "safety_violations": int(cell.metrics["safety_violations"].value),
        }


def method(options):
    recipe = yaml.safe_load((options.out / "spoiled-0/recipe.yaml").read_text())
    imitation, (width, height) = recipe["imitation"], recipe["policy"]["size_px"]
    return (
        f"Each policy reads the mask at {width} x {height}. It learnt by `{RECIPE}`, in "
        f"{imitation['rounds']} rounds of {imitation['episodes']} demonstrations of its own and "
        f"then {recipe['steps']:,} steps of PPO.\nThe three policies of a seed were tested with "
        f"`fusion` in the same {options.episodes} `field` worlds, and each seed had other worlds.\n"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--episodes", type=int, default=20, help="in each test")
    parser.add_argument("--set", action="append", help="a setting of the recipe")
    options, rows = parser.parse_args(), []
    try:
        claim(options.out)
    except gridpatrol.InputError as error:
        parser.error(str(error))
    for seed in range(options.seeds):
        for row in test(seed, train(seed, options), options):
            rows.append(row)
            print(row, flush=True)
        write_json(options.out / "rows.json", rows)
        write_atomically(options.out / "method.txt", method(options))


if __name__ == "__main__":
    main()
