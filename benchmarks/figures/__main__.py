"""Measure the figures that the docs quote, and write their tables. See docs/figures.md."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])  # this package, and the other benchmarks
    from figures.cli import main

    sys.exit(main())
