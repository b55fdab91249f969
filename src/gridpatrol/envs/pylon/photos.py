"""Whether a photograph counts as an inspection of an insulator string."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gridpatrol.envs.drone.judge import Photo
from gridpatrol.envs.pylon.contrast import contrast_to_noise
from gridpatrol.envs.pylon.framing import BEHIND, view_slacks
from gridpatrol.interfaces.drone import PhotoRule
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.sensors.rig import BandPicture
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString

BANDS = ("visible", "thermal")
ROOMY_SLACK = 0.25  # of the pixel's size: finer than this earns no more margin


def is_judged(band: str, rule: PhotoRule) -> bool:
    """Whether a band's picture counts under the rule."""
    return rule.band in (band, "either", "both")


@dataclass(frozen=True)
class BandQuality:
    mm_per_px: float  # of the finest detail: a pixel, or more if the optics blur it
    blur_px: float
    contrast_to_noise: float


@dataclass(frozen=True)
class PhotoQuality:
    """The measurements of one well-framed string in one photograph."""

    mm_per_px: float
    bands: Mapping[str, BandQuality]

    def slacks(self, rule: PhotoRule, band: str | None = None) -> dict[str, float]:
        """By clause of the rule, the share of its allowance that is left; below 0, it is broken."""
        mm_per_px = (self if band is None else self.bands[band]).mm_per_px
        found = {"mm_per_px": (1 - mm_per_px / rule.mm_per_px) / ROOMY_SLACK}
        if band is not None:
            quality = self.bands[band]
            found["blur_px"] = 1 - quality.blur_px / rule.blur_px
            if rule.contrast_to_noise:
                found["contrast_to_noise"] = quality.contrast_to_noise / rule.contrast_to_noise - 1
        return found

    def band_slacks(self, rule: PhotoRule) -> dict[str, float]:
        return {band: min(self.slacks(rule, band).values()) for band in self.bands}

    def slack(self, rule: PhotoRule) -> float:
        """Return at least 0 if the bands that the rule asks for show the discs."""
        if not (by_band := self.band_slacks(rule)):
            return self.slacks(rule)["mm_per_px"]
        by_band |= {"either": max(by_band.values()), "both": min(by_band.values())}
        return by_band[rule.band]


def _measure_band(photo: Photo, picture: BandPicture, string: InsulatorString) -> BandQuality:
    range_m = float(photo.view.project(string.centre_m)[1])
    focal_px = picture.camera.lens.focal_px
    speed_px_s = np.linalg.norm(photo.flow.px_s(range_m)) * focal_px / photo.view.lens.focal_px
    return BandQuality(
        mm_per_px=1000 * range_m / focal_px * picture.detail_px,
        blur_px=float(speed_px_s) * picture.exposure_s,
        contrast_to_noise=contrast_to_noise(picture, string),
    )


def measure_photo(photo: Photo, string: InsulatorString) -> PhotoQuality:
    view = photo.visible_view
    range_m = float(view.project(string.centre_m)[1])
    bands = {band: _measure_band(photo, picture, string) for band, picture in photo.bands.items()}
    return PhotoQuality(1000 * range_m / view.lens.focal_px, bands)


def _string_ruling(index: int, quality: PhotoQuality, rule: PhotoRule) -> dict[str, object]:
    bands = {
        band: {
            "mm_per_px": round(measured.mm_per_px, 2),
            "blur_px": round(measured.blur_px, 2),
            "contrast_to_noise": round(measured.contrast_to_noise, 2),
            "breaks": [
                name
                for name, slack in quality.slacks(rule, band).items()
                if slack < 0 and is_judged(band, rule)
            ],
        }
        for band, measured in quality.bands.items()
    }
    return {
        "string": index,
        "accepted": quality.slack(rule) >= 0,
        "mm_per_px": round(quality.mm_per_px, 2),
        **bands,
    }


@dataclass(frozen=True)
class JudgedPhoto:
    qualities: dict[int, PhotoQuality]  # of each string that it frames well, by its index
    framings: list[dict[str, float]]  # each string's `view_slacks`
    slacks: list[float]  # each string's least, of its framing and its quality

    @property
    def accepted(self) -> list[int]:
        return [index for index in self.qualities if self.slacks[index] >= 0]

    @property
    def best_framed(self) -> int:
        """The index of the string that came nearest to being well framed."""
        ranks = [(BEHIND not in slacks, min(slacks.values())) for slacks in self.framings]
        return ranks.index(max(ranks))

    def ruling(self, rule: PhotoRule) -> dict[str, object]:
        """Describe each well-framed string, or else the one that came nearest to being so."""
        nearest = self.best_framed
        faults = [name for name, slack in self.framings[nearest].items() if slack < 0]
        return {
            "strings": [_string_ruling(i, found, rule) for i, found in self.qualities.items()],
            "badly_framed": {"string": nearest, "faults": faults} if faults else None,
        }


def judge_photo(
    photo: Photo, strings: Sequence[InsulatorString], physics: Physics, rule: PhotoRule
) -> JudgedPhoto:
    """Judge the framing in the still camera, if there is one and the rule lets its band count."""
    view = photo.view if rule.band == "thermal" else photo.visible_view
    framings = [view_slacks(string, view, physics) for string in strings]
    slacks = [min(framing.values()) for framing in framings]
    qualities = {i: measure_photo(photo, strings[i]) for i, s in enumerate(slacks) if s >= 0}
    for index, quality in qualities.items():
        slacks[index] = min(slacks[index], quality.slack(rule))
    return JudgedPhoto(qualities, framings, slacks)
