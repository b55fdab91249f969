"""Saving a plot."""

import io
import warnings
from pathlib import Path

from matplotlib.figure import Figure

from gridpatrol.storage.files import write_atomically


def save_figure(path: Path, figure: Figure) -> None:
    stored = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # as for a Chinese file name
        figure.savefig(stored, format="png", dpi=100)
    write_atomically(path, stored.getvalue())
