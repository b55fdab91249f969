"""Loss and accuracy over a training run, as a table and a plot."""

from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from gridpatrol.storage.figures import save_figure
from gridpatrol.storage.files import write_csv


class CurvePoint(NamedTuple):
    step: int
    training_loss: float  # the mean since the last point
    validation_loss: float
    macc: float
    miou: float

    def __str__(self) -> str:
        return f"On held-out frames: MAcc {self.macc:.3f}, MIoU {self.miou:.3f}"


def write_curves(folder: Path, history: list[CurvePoint]) -> None:
    write_csv(folder / "curves.csv", CurvePoint._fields, history)
    steps, training, validation, macc, miou = zip(*history, strict=True)
    figure = Figure(figsize=(10, 4), layout="constrained")
    loss, accuracy = figure.subplots(1, 2)
    loss.plot(steps, training, ".-", label="training (augmented crops)")
    loss.plot(steps, validation, ".-", label="validation (whole frames)")
    loss.set(title="Loss", ylim=(0, None))
    accuracy.plot(steps, macc, ".-", color="C2", label="MAcc")
    accuracy.plot(steps, miou, ".-", color="C3", label="MIoU")
    accuracy.set(title="Accuracy on held-out frames", ylim=(0, 1))
    for axes in (loss, accuracy):
        axes.set(xlabel="step", xlim=(0, None))
        axes.grid(alpha=0.3)
        axes.legend()
    save_figure(folder / "curves.png", figure)
