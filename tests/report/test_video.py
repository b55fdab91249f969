import resource
from types import SimpleNamespace

import numpy as np
import pytest

from gridpatrol.errors import InputError
from gridpatrol.interfaces.classes import OUTDOOR
from gridpatrol.interfaces.gain_control import noise_frame
from gridpatrol.report.video import VideoWriter
from gridpatrol.storage.videos import Video


def record(path):
    frame, mask = noise_frame((64, 16), True), np.zeros((16, 64), np.uint8)
    seen = {"rgb": frame.rgb, "thermal": frame.thermal, "mask": mask}
    seen |= dict.fromkeys(("time_s", "mask_age_s"), np.zeros(1))
    env = SimpleNamespace(outside_view=lambda: frame.rgb, last_pictures=dict)
    video = VideoWriter(path, OUTDOOR)
    for _ in range(3):
        video.add(SimpleNamespace(observation=seen, info={"labels": mask}, env=env))
    video.close(keep=True)


def test_a_full_disk_leaves_no_video_and_the_next_try_works(tmp_path):
    path, limits = tmp_path / "caf\udce9" / "a.webm", resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match=r"a\.webm: the video could not be written whole"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
        try:
            record(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())
    record(path)
    assert len(list(Video(path).frames())) == 3
