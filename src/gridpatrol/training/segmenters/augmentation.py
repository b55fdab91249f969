"""Data augmentation, so that a network cannot rely on the renderer's habits."""

import cv2
import numpy as np

from gridpatrol.training.segmenters.examples import Example, pad_to

_LUMA = np.array([0.3, 0.59, 0.11])


def random_crop(
    example: Example, shape: tuple[int, int], near_rare_class: bool, rng: np.random.Generator
) -> np.ndarray:
    """Crop at random, or near a class that is picked evenly, and flip half of the time."""
    pictures = pad_to(example.pictures, shape)
    slack = np.subtract(pictures.shape[:2], shape)
    corner = rng.integers(slack + 1)
    if near_rare_class and example.class_pixels:
        places = example.class_pixels[rng.integers(len(example.class_pixels))]
        place = places[rng.integers(len(places))]
        corner = np.clip(place - rng.integers(8, np.subtract(shape, 8)), 0, slack)
    patch = pictures[corner[0] :, corner[1] :][: shape[0], : shape[1]]
    return patch[:, ::-1] if rng.random() < 0.5 else patch


def jitter_tone(picture: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Jitter an image's gamma, contrast and brightness."""
    levels = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.25 * strength))
    contrast = np.exp(strength * rng.uniform(-0.7, 0.35))
    levels = (levels - 0.5) * contrast + 0.5 + rng.normal(0, 0.07 * strength)
    return cv2.LUT(picture, (255 * levels).clip(0, 255).astype(np.uint8))


def jitter_colour(rgb: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    saturation = np.exp(strength * rng.uniform(-0.8, 0.4))
    mixing = saturation * np.eye(3) + (1 - saturation) * _LUMA
    mixing += rng.normal(0, 0.025 * strength, (3, 3))
    return jitter_tone(cv2.transform(rgb, mixing), strength, rng)


def _clutter(side_px: int, tint: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw overlapping blots, furrows and grain at many sizes, like real land from above."""
    canvas = np.full((side_px, side_px, 3), tint, np.uint8)
    count = rng.integers(10, 160)
    sizes = np.sort(1.5 / rng.uniform(0.02, 1, count) ** rng.uniform(0.7, 1.2))[::-1]
    colours = tint + rng.normal(0, rng.uniform(8, 45), (count, 1))
    colours = colours + rng.normal(0, rng.uniform(2, 16), (count, 3))
    places = rng.uniform(0, side_px, (count, 1, 2))
    outlines = places + rng.normal(0, 1, (count, 4, 2)) * sizes[:, None, None]
    for outline, colour in zip(outlines.astype(np.int32), colours.tolist(), strict=True):
        cv2.fillConvexPoly(canvas, outline, colour)
    texture = np.zeros((side_px, side_px), np.float32)
    for cells in rng.integers(6, side_px, (2, 2)):
        grain = rng.standard_normal(cells, np.float32) * np.float32(rng.uniform(0, 22))
        texture += cv2.resize(grain, texture.shape, interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.3:
        rows, columns = np.indices(texture.shape, np.float32)
        across, down = rng.normal(0, 0.5, 2).tolist()
        texture += rng.uniform(4, 25) * np.sin(across * columns + down * rows + 0.03 * texture)
    return cv2.GaussianBlur(canvas + texture[..., None], (0, 0), rng.uniform(0.5, 1.6))


def _add_clutter(rgb: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    tint = np.clip(cv2.mean(rgb)[:3] + rng.normal(0, 12, 3), 0, 255)
    # Added to the background, not pasted over it, so that soft edges give no outline away.
    behind = cv2.GaussianBlur((labels == 0).astype(np.float32), (3, 3), 0.6)
    clutter = _clutter(max(labels.shape), tint, rng)[: labels.shape[0], : labels.shape[1]]
    change = (clutter - tint.astype(np.float32)) * behind[..., None]
    return (rgb + change).clip(0, 255).astype(np.uint8)


def imitate_photograph(rgb: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add clutter, another camera's colours and sharpness, and JPEG artefacts."""
    if rng.random() < 0.7:
        rgb = _add_clutter(rgb, labels, rng)
    rgb = jitter_colour(rgb, 1.0, rng)
    soft, share = cv2.GaussianBlur(rgb, (5, 5), 1.1), rng.uniform(-0.8, 1)  # below 0 sharpens
    rgb = cv2.addWeighted(rgb, 1 - share, soft, share, 0)
    stored = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))])[1]
    return np.asarray(cv2.imdecode(stored, cv2.IMREAD_COLOR))
