"""Which episodes keep their photographs."""

import base64
import errno
import gzip
import json
import re
from pathlib import Path

import pytest

import gridpatrol
from gridpatrol.progress import silent
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.runner import run_missing

OUTCOMES = "ffsfssssfs"  # by seed


class Backwards:
    """An executor whose episodes finish last seed first, each with a photograph of its seed."""

    def run(self, cases):
        for case in reversed(cases):
            is_success = OUTCOMES[case.seed % len(OUTCOMES)] == "s"
            yield EpisodeRecord(
                episode=case.key,
                seed=case.seed,
                status="success" if is_success else "failure",
                cause=None if is_success else "slipped",
                confusion=[[1, 0], [0, 1]],
                photos={"1.png": base64.b64encode(bytes([case.seed])).decode()},
                frames={f"{case.key}-0.jpg": ""},
            )


def run_into(path, episodes=10, shard=(1, 1), **settings):
    settings |= {"perception": "oracle"}
    manifest = gridpatrol.plan("knob-turn", episodes=episodes, shard=shard, settings=settings)
    folder = RunFolder(path)
    with folder.writing(manifest):
        run_missing(manifest, folder, Backwards(), silent)
    return path


def kept(path):
    photos = {p.parent.name: p.read_bytes()[0] for p in path.glob("photos/*/1.png")}
    assert all(name == f"knob-turn_c1_s{seed}" for name, seed in photos.items())
    return sorted(photos.values())


def test_failures_and_the_first_three_successes_keep_theirs_however_the_run_is_split(tmp_path):
    run_into(tmp_path / "resumed", episodes=5)
    shards = [run_into(tmp_path / f"shard-{n}", shard=(n, 3)) for n in (1, 2, 3)]
    merged = gridpatrol.merge(*shards, out=tmp_path / "merged").folder
    for path in (run_into(tmp_path / "whole"), run_into(tmp_path / "resumed"), merged):
        assert kept(path) == [0, 1, 2, 3, 4, 5, 8]
        assert "1.png" not in (path / "episodes/knob-turn_c1_s0.json").read_text()


def test_failures_and_the_first_ten_successes_keep_their_frames_however_the_run_is_split(tmp_path):
    run_into(tmp_path / "resumed", episodes=17)
    shards = [run_into(tmp_path / f"shard-{n}", 20, (n, 2)) for n in (1, 2)]
    merged = gridpatrol.merge(*shards, out=tmp_path / "merged").folder
    for path in (run_into(tmp_path / "whole", 20), run_into(tmp_path / "resumed", 20), merged):
        seeds = sorted(int(file.name[14:-6]) for file in path.glob("frames/*"))
        assert seeds == [*range(17), 18]  # 17 and 19 are the 11th and 12th successes


def test_all_episodes_can_keep_theirs_and_a_later_command_cannot_delete_them(tmp_path):
    assert kept(run_into(tmp_path, keep_photos="all")) == list(range(10))
    with pytest.raises(gridpatrol.InputError, match=r'another "keep_photos".*gridpatrol replay'):
        run_into(tmp_path)


def test_an_episode_whose_photograph_did_not_fit_on_the_disk_is_run_again(tmp_path, monkeypatch):
    write_bytes = Path.write_bytes

    def until_full(path, content):
        if content == bytes([3]):
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    with monkeypatch.context() as patch, pytest.raises(gridpatrol.InputError, match="No space"):
        patch.setattr(Path, "write_bytes", until_full)
        run_into(tmp_path)
    assert not [*tmp_path.rglob(".*"), *tmp_path.rglob("*_s3*")]
    assert kept(run_into(tmp_path)) == [0, 1, 2, 3, 4, 5, 8]


def test_reports_lead_to_the_photographs_and_say_what_spoilt_them(cli, stored_run):
    folder = stored_run("run", "ff")
    blurred = {"string": 0, "accepted": False, "thermal": {"breaks": ["blur_px"]}}
    retaken = [{"strings": [blurred]}, {"strings": [{"string": 0, "accepted": True}]}]
    askew = {"strings": [], "badly_framed": {"string": 1, "faults": ["off_centre"]}}
    for seed, photos in enumerate([[{"strings": [blurred]}, askew], retaken]):
        (kept := folder / f"photos/knob-turn_c1_s{seed}").mkdir(parents=True)
        (kept / "photos.json").write_text(json.dumps({"photos": photos}))
    for text in (cli("report", folder).stdout, (folder / "summary.md").read_text()):
        assert "in 1 failure, a photograph broke rules.photo.blur_px in the thermal band" in text
        assert "badly framed: off_centre" in text and "photos/EPISODE/" in text
    (chunk,) = re.findall('"chunk-0" hidden>(.*)</div>', (folder / "report.html").read_text())
    story = json.loads(gzip.decompress(base64.b64decode(chunk)))["knob-turn_c1_s0"]
    assert story["files"] == [["photos.json", "photos/knob-turn_c1_s0/photos.json"]]
    assert "broke rules.photo.blur_px in the thermal band" in story["photo_faults"]
