"""What an inspection hands over: its photographs, the ruling on each, and its findings."""

import json
from collections.abc import Sequence

import cv2
import numpy as np

from gridpatrol.envs.pylon.judge import JudgedPhoto
from gridpatrol.envs.pylon.photos import PhotoQuality
from gridpatrol.geometry.transforms import yaw_and_pitch
from gridpatrol.interfaces.drone import Finding, PhotoRule


def _ruling(index: int, quality: PhotoQuality, rule: PhotoRule) -> dict[str, object]:
    bands = {
        band: {
            "mm_per_px": round(measured.mm_per_px, 1),
            "blur_px": round(measured.blur_px, 2),
            "contrast_to_noise": round(measured.contrast_to_noise, 2),
            "breaks": [name for name, slack in quality.slacks(rule, band).items() if slack < 0],
        }
        for band, measured in quality.bands.items()
    }
    return {
        "string": index,
        "accepted": quality.slack(rule) >= 0,
        "mm_per_px": round(quality.mm_per_px, 1),
        **bands,
    }


def _bad_framing(judged: JudgedPhoto) -> dict[str, object] | None:
    if judged.qualities:
        return None
    slacks = judged.framings[index := judged.best_framed]
    return {"string": index, "faults": [name for name, slack in slacks.items() if slack < 0]}


def inspection_files(
    photos: Sequence[JudgedPhoto],
    findings: Sequence[Finding],
    rule: PhotoRule,
    launch_m: np.ndarray,
) -> dict[str, bytes]:
    """Return each file's content by its name. docs/pylon-inspection.md describes them."""
    files: dict[str, bytes] = {}
    entries = []
    for number, judged in enumerate(photos, 1):
        photo, qualities, planes = judged.photo, judged.qualities, {}
        if frame := photo.frame:
            planes = {
                f"{number:02d}-visible.png": frame.rgb[..., ::-1],
                f"{number:02d}-thermal.png": frame.thermal,
                f"{number:02d}-thermal-raw.png": frame.thermal_raw,
            }
        files |= {k: cv2.imencode(".png", np.asarray(v))[1].tobytes() for k, v in planes.items()}
        yaw_rad, pitch_rad = yaw_and_pitch(photo.view.axes[2])
        entries.append(
            {
                "files": list(planes),
                "time_s": photo.time_s,
                "position_m": (photo.view.position_m - launch_m).round(3).tolist(),
                "yaw_rad": round(yaw_rad, 4),
                "pitch_rad": round(pitch_rad, 4),
                "strings": [_ruling(index, found, rule) for index, found in qualities.items()],
                "badly_framed": _bad_framing(judged),
            }
        )
    lists = {"photos": entries, "findings": [finding._asdict() for finding in findings]}
    return files | {
        f"{name}.json": json.dumps({"format": 1, name: items}, indent=1).encode()
        for name, items in lists.items()
    }
