"""An inspection's photographs: what each shows, and what was found in them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from gridpatrol.envs.defect_scores import Ruling, TrueView, defect_scores, rule_on
from gridpatrol.envs.drone.judge import Photo
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import as_vec
from gridpatrol.interfaces.inspection import Box, DefectFinding, Photograph
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.worlds.pylon.defects import Defect

MIN_SEEN_SHARE = 0.3  # of a defect's points; a round thing hides its own far half
SKIN_M = 0.05  # a ray that ends this near a point has reached it
PATCH_M = 0.008  # round a point, that must be unhidden too: a sliver shows nothing
STILL_JPEG = cv2.IMWRITE_JPEG_QUALITY, 90
Entry = dict[str, object]  # of a JSON file


def seen_box(defect: Defect, camera: Camera, physics: Physics) -> Box | None:
    """Give the box round a defect, if it is wholly in the picture and enough of it is unhidden."""
    (pixels, depths_m), lens = camera.project(defect.points_m), camera.lens
    (left, top), (right, bottom) = pixels.min(axis=0) + 0.5, pixels.max(axis=0) + 0.5
    if depths_m.min() <= 0 or min(left, top, lens.width_px - right, lens.height_px - bottom) < 0:
        return None
    offsets_m = PATCH_M * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]) @ camera.axes[:2]
    targets_m = (defect.points_m + offsets_m[:, None]).reshape(-1, 3)
    shares = physics.cast_rays(camera.position_m, targets_m)[1].reshape(len(offsets_m), -1)
    own_m = defect.radius_m if defect.kind == "nest" else SKIN_M  # its twigs do not hide a nest
    if ((1 - shares) * depths_m <= own_m).all(axis=0).mean() < MIN_SEEN_SHARE:
        return None
    pad_px = SKIN_M * lens.focal_px / depths_m.mean()  # a rim seen edge on has no height
    return left - pad_px, top - pad_px, right + pad_px, bottom + pad_px


@dataclass(frozen=True)
class Page:
    time_s: float
    truth: TrueView
    believed: Camera
    pictures: Mapping[str, np.ndarray | bytes]  # by the end of the file's name; the visible first
    shown: Mapping[int, Box]  # the defects that it proves, by their index
    notes: Entry


def _pictures(photo: Photo) -> dict[str, np.ndarray | bytes]:
    """Keep a still only as its JPEG, as a camera does: its pixels may take 50 MB."""
    if (frame := photo.frame) is None:
        return {}
    visible: dict[str, np.ndarray | bytes] = {"visible.png": frame.rgb}
    if photo.still is not None:
        bgr = cv2.cvtColor(photo.still.rgb, cv2.COLOR_RGB2BGR)
        visible = {"visible.jpg": cv2.imencode(".jpg", bgr, STILL_JPEG)[1].tobytes()}
    thermal = {"thermal.png": frame.thermal, "thermal-raw.png": frame.thermal_raw}
    return visible | {name: plane for name, plane in thermal.items() if plane is not None}


class Album:
    """A judge adds each photograph. After the flight, the inspector reads them."""

    def __init__(self, defects: Sequence[Defect], physics: Physics, launch_m: np.ndarray) -> None:
        self.defects, self._physics, self.launch_m = defects, physics, launch_m
        self.pages: dict[int, Page] = {}  # by number, from 1
        self.inspected: list[DefectFinding] | None = None  # what the inspector found, if one ran

    def add(
        self,
        photo: Photo,
        is_accepted: bool | Callable[[Defect], bool] = True,
        notes: Entry | None = None,
    ) -> None:
        """A photograph may be accepted only for some defects. `notes` go into `photos.json`."""
        camera, defects = photo.visible_view, [d.swayed(photo.sway) for d in self.defects]
        shown = {
            index: box
            for index, defect in enumerate(defects)
            if (is_accepted(defect) if callable(is_accepted) else is_accepted)
            and (box := seen_box(defect, camera, self._physics))
        }
        believed = photo.believed or replace(camera, position_m=camera.position_m - self.launch_m)
        self.pages[len(self.pages) + 1] = Page(
            photo.time_s, TrueView(camera, defects), believed, _pictures(photo), shown, notes or {}
        )

    def photographs(self) -> Iterator[Photograph]:
        """Yield what an inspector gets, decoding one still at a time."""
        for number, page in self.pages.items():
            for rgb in list(page.pictures.values())[:1]:
                if isinstance(rgb, bytes):
                    rgb = np.asarray(
                        cv2.imdecode(np.frombuffer(rgb, np.uint8), cv2.IMREAD_COLOR_RGB)
                    )
                yield Photograph(number, rgb, page.believed)

    def proofs(self) -> dict[int, int]:
        """Give each photographed defect the number of the photograph that shows it largest."""
        sightings = sorted(
            (max(box[2] - box[0], box[3] - box[1]), index, number)
            for number, page in self.pages.items()
            for index, box in page.shown.items()
        )
        return {index: number for _, index, number in sightings}

    def true_findings(self) -> list[DefectFinding]:
        """List every defect, with a photograph and a box if an accepted one shows it."""
        proofs = {i: (number, self.pages[number].shown[i]) for i, number in self.proofs().items()}
        return [
            DefectFinding(defect.kind, as_vec(defect.place_m - self.launch_m), *proofs.get(i, ()))
            for i, defect in enumerate(self.defects)
        ]

    def rulings(
        self, reported: Sequence[DefectFinding]
    ) -> tuple[list[DefectFinding], list[Ruling]]:
        """List the controller's findings and the inspector's, and the ruling on each."""
        findings = [*reported, *(self.inspected or ())]
        views = {number: page.truth for number, page in self.pages.items()}
        return findings, rule_on(findings, self.defects, views, self.proofs(), self.launch_m)

    def scores(self, reported: Sequence[DefectFinding] = ()) -> dict[str, float]:
        """Score the inspector's findings, with any that the controller `reported`."""
        if not self.defects and not reported and self.inspected is None:
            return {}
        return defect_scores(*self.rulings(reported), self.defects, self.proofs(), self.launch_m)
