"""A stereo depth camera: noise from range and darkness, and holes where matching fails."""

from collections.abc import Sequence

import numpy as np

from gridpatrol.compute.devices import Array, Buffers, Device
from gridpatrol.compute.kernels import clamp
from gridpatrol.compute.lanes import floor, load_clamped, to_float, where
from gridpatrol.sim.render.textures import sample_plane
from gridpatrol.sim.sensors.noise import gaussian, substream
from gridpatrol.sim.sensors.payload import Payload

MATCHING_FOCAL_PX = 447.0  # it matches at its own resolution, whatever size it delivers
DISPARITY_NOISE_PX = 0.08
STEP_M = 1e-4
BLOCK_BITS = 2
BLOCK_PX = 1 << BLOCK_BITS  # errors are shared over about a matching window
# Contrast falls faster than shot noise, so under this grey level errors grow as one over the level.
DARK_GREY, BURNT_GREY = 110.0, 250.0
# A window matches if these and a unit Gaussian add up to over 0.
BLANK_SCORE, MAX_TEXTURE, DOTS_TEXTURE = 0.3, 2.5, 1.7
DARK_PENALTY = 2.5  # for each multiple of the usual error
_SENSOR = np.dtype([(name, "f4") for name in ("near", "far", "noise", "shift", "has_projector")])


def expected_grey(albedo: float) -> int:
    """Give the grey level of glossy plastic, where the exposure is set for a grey door."""
    sheen, door = 0.03, 0.45
    return round(140 * min((albedo + sheen) / door, 1) ** (1 / 2.2))


def _paint(view: int, y: int, x: int, greys: Array, labels: Array, out: Array) -> None:
    out[view, y][x] = greys[view][labels[view, y][x]]


def _block_mean(view: int, y: int, x: int, grey: Array, out: Array) -> None:
    total = 0
    for row in range(y * BLOCK_PX, (y + 1) * BLOCK_PX):
        for step in range(BLOCK_PX):
            total += grey[view, row][x * BLOCK_PX + step]
    out[view, y][x] = to_float(total) / to_float(BLOCK_PX * BLOCK_PX)


def _match_block(
    view: int,
    y: int,
    x: int,
    sensors: Array,
    shots: Array,
    means: Array,
    scores: Array,
    errors: Array,
) -> None:
    """Matching fails where the picture is burnt out, and often where it is blank."""
    seed, darkest, lightest, match_noise = shots[view]["seed"], 255.0, 0.0, 0.0
    for down in range(3):
        for across in range(3):
            level = load_clamped(
                means[view, min(max(y + down - 1, 0), means.shape[1] - 1)], x + (across - 1)
            )
            darkest, lightest = min(darkest, level), max(lightest, level)
            match_noise += gaussian(substream(seed, 3), y + down, x + across) / 3.0
    texture = min(0.2 * (lightest - darkest), MAX_TEXTURE)
    texture = where(sensors[view]["has_projector"] > 0.0, DOTS_TEXTURE, texture)
    scores[view, y][x] = where(
        means[view, y][x] < BURNT_GREY, match_noise + texture + BLANK_SCORE, -1e9
    )
    errors[view, y][x] = gaussian(substream(seed, 4), y, x)


def _occlusion_mask(view: int, y: int, sensors: Array, depths_m: Array, out: Array) -> None:
    """The second eye misses a strip to the left of each near thing, and the left edge."""
    leftmost = 1e9
    for x in range(depths_m.shape[2] - 1, -1, -1):
        seen_at = to_float(x) - sensors[view]["shift"] / depths_m[view, y, x]
        out[view, y, x] = (seen_at <= leftmost) & (seen_at >= 0.0)
        leftmost = min(leftmost, seen_at)


def _read(
    view: int,
    y: int,
    x: int,
    sensors: Array,
    scores: Array,
    errors: Array,
    grey: Array,
    is_seen: Array,
    depths_m: Array,
    out: Array,
) -> None:
    sensor, depth_m = sensors[view], min(depths_m[view, y][x], 1e3)
    rows, columns = scores.shape[1], scores.shape[2]
    noise_gain = max(DARK_GREY / max(to_float(grey[view, y][x]), 1.0), 1.0)
    across = clamp((to_float(x) + 0.5) / to_float(BLOCK_PX) - 0.5, 0.0, to_float(columns) - 1.001)
    down = clamp((to_float(y) + 0.5) / to_float(BLOCK_PX) - 0.5, 0.0, to_float(rows) - 1.001)
    error = sensor["noise"] * noise_gain * sample_plane(errors[view], columns, across, down)
    read_m = floor((depth_m + error * depth_m * depth_m) / STEP_M + 0.5) * STEP_M
    score = load_clamped(scores[view, min(y // BLOCK_PX, rows - 1)], x >> BLOCK_BITS)
    is_read = (read_m > sensor["near"]) & (read_m < sensor["far"]) & (is_seen[view, y][x] > 0)
    out[view, y][x] = where(is_read & (score > DARK_PENALTY * (noise_gain - 1.0)), read_m, 0.0)


class DepthSensor:
    """The depth cameras of all the views of a batch."""

    def __init__(self, device: Device, payloads: Sequence[Payload]) -> None:
        self._device, self._buffers = device, Buffers(device)
        # Interpolating between blocks takes a third off the noise, which the 1.5 gives back.
        rows = [
            (
                *stereo.range_m,
                1.5
                * stereo.noise_scale
                * DISPARITY_NOISE_PX
                / (MATCHING_FOCAL_PX * stereo.baseline_m),
                payload.lens.focal_px * stereo.baseline_m,
                stereo.has_projector,
            )
            for payload in payloads
            if (stereo := payload.stereo)
        ]
        self._sensors = device.put(np.array(rows, _SENSOR))

    def grey_by_class(self, labels: Array, greys: np.ndarray) -> Array:
        """Stand in for a picture that was not drawn: each view has a grey level for each class."""
        out = self._buffers("grey", labels.shape, np.uint8)
        self._device.run_pixels(_paint, labels.shape, self._device.put(greys), labels, out)
        return out

    def capture(self, depths_m: Array, grey: Array, shots: Array) -> Array:
        """Give depth along the optical axis, with 0 for no reading. `grey` is the 8-bit picture."""
        device, buffers, (views, height, width) = self._device, self._buffers, depths_m.shape
        blocks = views, height // BLOCK_PX, width // BLOCK_PX
        means, scores, errors = (buffers(name, blocks) for name in ("means", "scores", "errors"))
        is_seen, out = buffers("seen", depths_m.shape, np.uint8), buffers("read", depths_m.shape)
        device.run_pixels(_block_mean, blocks, grey, means)
        device.run_pixels(_match_block, blocks, self._sensors, shots, means, scores, errors)
        device.run_items(_occlusion_mask, (views, height), self._sensors, depths_m, is_seen)
        flat_errors = errors.reshape(views, blocks[1] * blocks[2])
        device.run_pixels(
            _read, out.shape, self._sensors, scores, flat_errors, grey, is_seen, depths_m, out
        )
        return out
