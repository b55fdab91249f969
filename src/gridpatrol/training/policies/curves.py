"""A policy's learning curves, as a table and a plot."""

from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from gridpatrol.storage.figures import save_figure
from gridpatrol.storage.files import write_csv


class CurvePoint(NamedTuple):
    """A row of the curves, over the episodes since the last row: in imitation, the round's."""

    stage: str  # "imitation" or "ppo"
    step: int  # updates in imitation, and the envs' steps in PPO
    episodes: int
    mean_reward: float | None  # None if no episode ended
    success_rate: float | None
    imitation_loss: float | None = None

    def __str__(self) -> str:
        whose = "The last round's" if self.stage == "imitation" else "The last"
        return (
            f"{whose} training episodes ({self.episodes}), with noise on the action: "
            f"success {self.success_rate or 0:.0%}, mean reward {self.mean_reward or 0:.2f}"
        )


def write_curves(folder: Path, history: list[CurvePoint]) -> None:
    write_csv(folder / "curves.csv", CurvePoint._fields, history)
    imitation, ppo = ([p for p in history if p.stage == stage] for stage in ("imitation", "ppo"))
    count = (1 if imitation else 0) + (2 if ppo else 0)
    figure = Figure(figsize=(4.2 * count, 3.8), layout="constrained")
    panels = list(figure.subplots(1, count, squeeze=False)[0])
    if imitation:
        axes = panels.pop(0)
        axes.plot([p.step for p in imitation], [p.imitation_loss for p in imitation], ".-")
        axes.set(title="Imitation: loss", xlabel="update", ylim=(0, None))
    titles = {"mean_reward": "PPO: reward per episode", "success_rate": "PPO: success"}
    for axes, (field, title) in zip(panels, titles.items(), strict=False):
        axes.plot([p.step for p in ppo], [getattr(p, field) for p in ppo], ".-", label="policy")
        if imitation:
            teacher = getattr(imitation[0], field)
            axes.axhline(teacher, color="C1", ls="--", label="teacher, with noise")
        limits = (-0.02, 1.02) if field == "success_rate" else None
        axes.set(title=title, xlabel="step", ylim=limits)
        axes.legend()
    for axes in figure.axes:
        axes.set_xlim(left=0)
        axes.locator_params("x", nbins=5)
        axes.grid(alpha=0.3)
    save_figure(folder / "curves.png", figure)
