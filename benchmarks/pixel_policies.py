"""Do policies that read pixels care which masks they learnt on?

python benchmarks/pixel_policies.py OUT [--device cuda] [--task approach] [--set KEY=VALUE]

It trains on true, spoiled and network masks with each seed, tests every policy with the network
by day and at night and with blank masks, and prints a table. The same command resumes.
"""

import argparse
from pathlib import Path

import gridpatrol
from gridpatrol.cli.options import parse_settings

# For each task: its network, the suite that tests it, that suite's settings, and day and night.
TASKS = {
    "approach": ("fusion", "field", {"goal": "approach", "require": None}, ["noon", "night"]),
    "knob": ("knob", "knob-turn", {}, ["normal", "dim"]),
}


def success_rates(task, card, folder, options):
    """Test one policy by day, at night, and by day with blank masks."""
    _, suite, settings, lights = TASKS[task]
    common = {"episodes": options.episodes, "device": options.device}
    settings = settings | {"controller": card}
    seeing = gridpatrol.run(
        suite, out=folder / "network", settings=settings, vary={"world.lighting": lights}, **common
    )
    blank = settings | {"perception": "blank", "world.lighting": lights[0]}
    blind = gridpatrol.run(suite, out=folder / "blank", settings=blank, **common)
    return [cell.metrics["success_rate"].value for cell in (*seeing.cells, *blind.cells)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--task", choices=TASKS, default="approach")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--episodes", type=int, default=100, help="in each test")
    parser.add_argument("--set", action="append", help="a setting of the recipe")
    options = parser.parse_args()
    network = {"degrade": None, "perception": TASKS[options.task][0]}
    print("| Trained on | Day | Night | Blank |\n|---|---|---|---|", flush=True)
    for masks, own in {"true": {"degrade": None}, "spoiled": {}, "network": network}.items():
        rates = []
        for seed in range(options.seeds):
            folder = options.out / f"{options.task}-{masks}-{seed}"
            settings = parse_settings(options.set) | own | {"seed": seed}
            gridpatrol.train(f"{options.task}-pixels", folder / "policy", settings, options.device)
            rates.append(success_rates(options.task, folder / "policy/model.yaml", folder, options))
        cells = (", ".join(f"{rate:.0%}" for rate in seeds) for seeds in zip(*rates, strict=True))
        print(f"| {masks} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
