"""Classes' colours, and an observation as a row of captioned pictures."""

from collections.abc import Sequence

import cv2
import numpy as np

from gridpatrol.interfaces.episode import Observation

# Hues that land and sky seldom have come first.
_FIRST = [(20, 20, 28), (255, 196, 0), (255, 40, 200), (60, 255, 90), (0, 220, 255), (70, 90, 255)]
_REST = np.random.default_rng(0).integers(60, 256, (250, 3))
_COLOURS = np.vstack([_FIRST, _REST]).astype(np.uint8)


def _apply_colour_map(grey: np.ndarray, colour_map: int) -> np.ndarray:
    return cv2.applyColorMap(grey.astype(np.uint8), colour_map)[..., ::-1].copy()


def class_colours(names: Sequence[str]) -> np.ndarray:
    """Give each class's colour. A lone one is magenta, since lamps and labels are amber."""
    return np.delete(_COLOURS, 1, axis=0) if len(names) == 2 else _COLOURS


def draw_captioned(picture: np.ndarray, caption: str, size_px: tuple[int, int]) -> np.ndarray:
    panel = cv2.resize(picture, size_px, interpolation=cv2.INTER_AREA)
    font = (cv2.FONT_HERSHEY_SIMPLEX, 0.45)
    panel[:20, : cv2.getTextSize(caption, *font, 1)[0][0] + 10] //= 4  # type: ignore[misc]
    return cv2.putText(panel, caption, (5, 15), *font, (255, 255, 255), 1, cv2.LINE_AA)


def panel_size_px(observation: Observation, width_px: int) -> tuple[int, int]:
    """Size a panel to about the camera's aspect ratio, with the even height that video needs."""
    height, width = observation["rgb"].shape[:2]
    return width_px, 2 * round(width_px * min(max(height / width, 0.6), 1.2) / 2)


def second_camera(observation: Observation) -> tuple[str, np.ndarray]:
    """Name and colour the thermal picture, or else the depth."""
    if "thermal" in observation:
        return "thermal", _apply_colour_map(observation["thermal"], cv2.COLORMAP_INFERNO)
    depth_m = observation["depth_m"]
    nearness = 1 - depth_m / max(float(depth_m.max()), 1e-6)
    shades = _apply_colour_map(255 * nearness, cv2.COLORMAP_VIRIDIS)
    return "depth", shades * (depth_m[..., None] > 0)


def panels(
    observation: Observation, labels: np.ndarray, names: Sequence[str], width_px: int
) -> list[np.ndarray]:
    """Draw four captioned panels: RGB, the second camera, the prediction and the truth."""
    colours, age_s = class_colours(names), observation["mask_age_s"].item()
    prediction = f"prediction, {age_s:.1f} s old" if age_s > 0 else "prediction"
    pictures = [
        (f"RGB at {observation['time_s'].item():.1f} s", observation["rgb"]),
        second_camera(observation),
        (prediction, colours[observation["mask"]]),
        ("truth", colours[labels]),
    ]
    size_px = panel_size_px(observation, width_px)
    return [draw_captioned(picture, caption, size_px) for caption, picture in pictures]
