"""Data augmentation, so that a network cannot rely on the renderer's habits."""

import cv2
import numpy as np

from gridpatrol.training.segmenters.clutter import add_clutter, grain
from gridpatrol.training.segmenters.examples import Crops, Example, pad_to
from gridpatrol.training.segmenters.settings import TrainingSettings

DARK_NOISE_LEVELS = 6.0  # neighbours differ by more than this only in a picture too dark to use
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


def _stretch(picture: np.ndarray, gain: float) -> np.ndarray:
    """Scale the contrast about the picture's mean, so that highlights and shadows may clip."""
    return cv2.addWeighted(picture, gain, picture, 0, (1 - gain) * picture.mean())


def imitate_photograph(rgb: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add clutter, grain, another camera's colours and sharpness, and JPEG artefacts."""
    rgb = _stretch(jitter_colour(rgb, 1.0, rng), 1 + 0.9 * rng.random() ** 2)
    if rng.random() < 0.7:
        rgb = add_clutter(rgb, labels, rng)
    # The tower has grain too, or the network would take whatever has any for background.
    gain = 1 + grain(labels.shape, rng) * 0.15 * rng.random() ** 2
    if rng.random() < 0.25:  # a camera that exposes for dark land burns sunlit metal out
        gain += cv2.GaussianBlur((labels > 0).astype(np.float32), (3, 3), 0.5) * rng.uniform(0, 1.2)
    rgb = (rgb * gain[..., None]).clip(0, 255).astype(np.uint8)
    soft, share = cv2.GaussianBlur(rgb, (5, 5), 1.1), rng.uniform(-1.2, 0.8)  # below 0 sharpens
    rgb = cv2.addWeighted(rgb, 1 - share, soft, share, 0)
    stored = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))])[1]
    return np.asarray(cv2.imdecode(stored, cv2.IMREAD_COLOR))


def imitate_thermogram(thermal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add a hand-held camera's soft focus and drift, and a gain from very low to saturating."""
    soft = cv2.GaussianBlur(thermal, (0, 0), 0.4 + 3 * rng.random() ** 2).astype(np.float32)
    drift = cv2.resize(rng.normal(0, 10, (2, 2)).astype(np.float32), thermal.shape[::-1])
    noisy = soft + drift + grain(thermal.shape, rng) * 8 * rng.random() ** 2
    toned = jitter_tone(noisy.clip(0, 255).astype(np.uint8), 1.0, rng)
    return _stretch(toned, 2 ** rng.uniform(-2, 1))


def _is_too_dark(rgb: np.ndarray) -> bool:
    green = rgb[::4, :, 1].astype(np.int16)
    return green.mean() < 40 or float(np.median(np.abs(np.diff(green)))) > DARK_NOISE_LEVELS


def augment(crops: Crops, training: TrainingSettings, rng: np.random.Generator) -> Crops:
    """Change the crops' pictures in place. One that becomes a photograph loses its thermal."""
    data = training.data
    for index, patch in enumerate(crops.pictures):
        rgb, thermal, labels = patch[..., :3].copy(), patch[..., 3].copy(), patch[..., 4]
        is_imitation = rng.random() < data.photo_share
        if is_imitation and "rgb" not in training.network.sources:
            patch[..., 3] = imitate_thermogram(thermal, rng)
        elif is_imitation and not _is_too_dark(rgb):
            patch[..., :3], crops.has_thermal[index] = imitate_photograph(rgb, labels, rng), False
        elif data.recolour:
            patch[..., :3] = jitter_colour(rgb, 0.4, rng)
            patch[..., 3] = jitter_tone(thermal, 0.6, rng)
    return crops
