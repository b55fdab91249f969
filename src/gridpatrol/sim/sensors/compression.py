"""JPEG compression. It is the real codec's, so it runs on the host whatever the device is."""

from collections.abc import Sequence

import cv2

from gridpatrol.compute.devices import Array, Device


def through_jpeg(device: Device, pictures: Array, qualities: Sequence[int | None]) -> Array:
    """Compress and restore each 8-bit picture, RGB or grey, that has a quality."""
    if not any(qualities):
        return pictures
    restored = device.get(pictures)
    for picture, quality in zip(restored, qualities, strict=True):
        if quality:
            bgr = picture[..., ::-1] if picture.ndim == 3 else picture
            stored = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
            bgr[:] = cv2.imdecode(stored, cv2.IMREAD_UNCHANGED)
    return device.put(restored)
