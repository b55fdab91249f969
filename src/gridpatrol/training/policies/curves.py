"""How a policy's training went, as a table and a plot."""

from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from gridpatrol.storage.figures import save_figure
from gridpatrol.storage.files import write_csv


class Point(NamedTuple):
    """All but the first two are since the last point. In imitation, episodes are the teacher's."""

    stage: str  # "imitation" or "ppo"
    step: int  # updates in imitation, and the envs' steps in PPO
    episodes: int
    mean_reward: float | None  # None if no episode ended
    success_rate: float | None
    imitation_loss: float | None = None

    def __str__(self) -> str:
        whose = "The teacher's" if self.stage == "imitation" else "The last"
        return (
            f"{whose} {self.episodes} training episodes, with noise on the action: "
            f"success {self.success_rate or 0:.0%}, mean reward {self.mean_reward or 0:.2f}"
        )


def write_curves(folder: Path, history: list[Point]) -> None:
    write_csv(folder / "curves.csv", Point._fields, history)
    shown, tried = ([p for p in history if p.stage == stage] for stage in ("imitation", "ppo"))
    count = bool(shown) + 2 * bool(tried)
    figure = Figure(figsize=(4.2 * count, 3.8), layout="constrained")
    panels = list(figure.subplots(1, count, squeeze=False)[0])
    if shown:
        axes = panels.pop(0)
        axes.plot([p.step for p in shown], [p.imitation_loss for p in shown], ".-")
        axes.set(title="Imitation: loss", xlabel="update", ylim=(0, None))
    titles = {"mean_reward": "PPO: reward per episode", "success_rate": "PPO: success"}
    for axes, (field, title) in zip(panels, titles.items(), strict=False):
        axes.plot([p.step for p in tried], [getattr(p, field) for p in tried], ".-", label="policy")
        if shown:
            axes.axhline(getattr(shown[0], field), color="C1", ls="--", label="teacher, with noise")
        axes.set(
            title=title, xlabel="step", ylim=(-0.02, 1.02) if field == "success_rate" else None
        )
        axes.legend()
    for axes in figure.axes:
        axes.set_xlim(left=0)
        axes.locator_params("x", nbins=5)
        axes.grid(alpha=0.3)
    save_figure(folder / "curves.png", figure)
