"""The record of an inspection's photographs, for the strings of any number of towers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gridpatrol.envs.album import Album, Entry
from gridpatrol.envs.album_files import album_files, file_names
from gridpatrol.envs.drone.judge import Photo
from gridpatrol.envs.pylon.findings import finding_scores, match_clamp, read_report
from gridpatrol.envs.pylon.photos import BANDS, JudgedPhoto, judge_photo
from gridpatrol.envs.pylon.settings import PylonRules
from gridpatrol.interfaces.drone import Finding
from gridpatrol.interfaces.episode import Metric
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.sensors.rig import BandPicture
from gridpatrol.sim.worlds.pylon.defects import Defect
from gridpatrol.sim.worlds.pylon.world import PylonWorld

CLAMP_REACH_M = 0.5  # of the box round a clamp, which allows for its sway
COVERAGE_METRICS = (
    Metric("coverage", "mean", is_share=True),
    *(Metric(f"coverage.{band}", "mean", is_share=True) for band in BANDS),
)


class PhotoLedger:
    """Applies the photo rule to each photograph, and scores and files what is reported."""

    def __init__(
        self, world: PylonWorld, physics: Physics, rules: PylonRules, launch_m: np.ndarray
    ) -> None:
        self._world, self._physics, self._rules = world, physics, rules
        self.album = Album(world.defects, physics, launch_m)
        self.slacks = np.full(len(world.strings), -1.0)  # of each string's best; from 0 it is done
        self.photos: list[JudgedPhoto] = []
        self._thermal_bands: dict[int, BandPicture] = {}  # by the photograph's number

    def add(self, photo: Photo) -> None:
        rule, view = self._rules.photo, photo.visible_view
        strings = [string.swayed(photo.sway) for string in self._world.strings]
        self.photos.append(judged := judge_photo(photo, strings, self._physics, rule))
        self.slacks = np.maximum(self.slacks, judged.slacks)
        if judged.accepted and (thermal := photo.bands.get("thermal")):
            self._thermal_bands[len(self.photos)] = thermal

        def is_accepted(defect: Defect) -> bool:
            """Off the photograph's own string, a defect must be near enough for the rule."""
            is_near = view.project(defect.place_m)[1] <= rule.max_range_m(view.lens)
            return bool(judged.accepted) and (defect.string in judged.accepted or bool(is_near))

        self.album.add(photo, is_accepted, judged.ruling(rule))

    @property
    def has_unusable_photo(self) -> bool:
        """Whether a string was framed well, but no photograph shows its discs."""
        return any(self.slacks[index] < 0 for photo in self.photos for index in photo.qualities)

    def coverage_by_band(self, wanted: int) -> dict[str, float]:
        """Give the share of the `wanted` strings whose discs each band showed."""
        shown = {
            (band, index)
            for photo in self.photos
            for index, quality in photo.qualities.items()
            for band, slack in quality.band_slacks(self._rules.photo).items()
            if slack >= 0
        }
        counts = {band: sum(own == band for own, _ in shown) for band in BANDS}
        return {f"coverage.{band}": min(count / wanted, 1.0) for band, count in counts.items()}

    def scores(self, report: Any) -> dict[str, float]:
        """Score a controller's report, and what the inspector found."""
        clamps, defects = read_report(report, len(self.photos))
        of_clamps = finding_scores(clamps, self._world, self.album.launch_m, self._rules)
        return of_clamps | self.album.scores(defects)

    def _nearest_string(self, place_m: Sequence[float]) -> int:
        offsets_m = np.array([s.centre_m for s in self._world.strings]) - self.album.launch_m
        return int(np.linalg.norm(offsets_m - place_m, axis=1).argmin())

    def _part_at(self, place_m: Sequence[float]) -> Entry:
        string = self._nearest_string(place_m)
        return {"tower": self._world.line.string_towers[string], "string": string}

    def _clamp_box(self, number: int | None, place_m: np.ndarray) -> list[float] | None:
        """Box a place in a photograph's thermal picture, if it is in it."""
        if (band := self._thermal_bands.get(number or 0)) is None:
            return None
        (pixel,), (depth_m,) = band.project(place_m[None])
        if depth_m <= 0 or min(*pixel, *(band.delivered.shape[1::-1] - pixel)) < 0:
            return None
        reach_px = CLAMP_REACH_M * band.camera.lens.focal_px / depth_m
        return (np.ravel([pixel - reach_px, pixel + reach_px]) + 0.5).round(1).tolist()

    def _clamp_entry(self, finding: Finding) -> Entry:
        """Describe a hot clamp, with the first accepted photograph of its string.

        The box is round the true clamp, or else round the place of a false alarm.
        """
        string, place_m = (
            self._nearest_string(finding.place_m),
            self.album.launch_m + finding.place_m,
        )
        number = next((n for n, p in enumerate(self.photos, 1) if string in p.accepted), None)
        thermal = (name for name in file_names(self.album, number) if name.endswith("thermal.png"))
        match, ruling = match_clamp(place_m, self._world), "false"
        if finding.rise_k <= 0:
            ruling = "reported"  # it claims no fault, and is not scored
        elif match and match.is_right:
            ruling, place_m = "found", match.place_m
        return {
            "kind": "hot_clamp",
            "place_m": np.round(finding.place_m, 3).tolist(),
            "rise_k": round(finding.rise_k, 2),
            **self._part_at(finding.place_m),
            "photo": number,
            "file": next(thermal, None),
            "box_px": self._clamp_box(number, place_m),
            "ruling": ruling,
        }

    def files(self, report: Any) -> dict[str, bytes]:
        clamps, defects = read_report(report, len(self.photos))
        return album_files(self.album, defects, list(map(self._clamp_entry, clamps)), self._part_at)
