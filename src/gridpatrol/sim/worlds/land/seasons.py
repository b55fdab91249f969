"""The time of year: the colours of leaves and grass, bare trees, and snow."""

from dataclasses import dataclass

from gridpatrol.geometry.transforms import Vec

GREENS = (0.05, 0.1, 0.03), (0.1, 0.17, 0.04), (0.05, 0.09, 0.04), (0.17, 0.22, 0.05)
GOLDS = (0.38, 0.27, 0.06), (0.3, 0.12, 0.05), (0.2, 0.2, 0.05), (0.2, 0.08, 0.06)
BROWNS = (0.24, 0.14, 0.08), (0.16, 0.1, 0.08), (0.26, 0.19, 0.11)
LUSH = (0.07, 0.14, 0.03), (0.14, 0.21, 0.05), (0.2, 0.22, 0.08)
STRAW = (0.4, 0.31, 0.16), (0.33, 0.3, 0.2), (0.3, 0.22, 0.12), (0.42, 0.36, 0.28)


@dataclass(frozen=True)
class Season:
    leaves: tuple[Vec, ...]
    grass: tuple[Vec, ...]
    bare_share: float  # of the broadleaved trees
    snow_share: float = 0.0  # of the ground, at most


SUMMER = Season(GREENS, LUSH, 0.1)
DROUGHT = Season((*GREENS, GOLDS[2]), STRAW, 0.2)
AUTUMN = Season((*GOLDS, *GREENS[:2]), (*LUSH[1:], *STRAW[:2]), 0.35)
WINTER = Season(BROWNS, (*STRAW, LUSH[2]), 0.95)
SNOWY = Season(BROWNS, STRAW, 1.0, snow_share=0.8)
SEASONS = SUMMER, SUMMER, SUMMER, DROUGHT, AUTUMN, AUTUMN, WINTER, WINTER, WINTER, SNOWY
