"""A replay's MCAP, as Foxglove's reader sees it. It shares no code with the writer."""

import json
from collections import defaultdict

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory

import gridpatrol
from gridpatrol.report.mcap import timeline_topics

SETTINGS = {
    "controller": "creep",
    "perception": "oracle",
    "cameras.size_px": [64, 48],
    "rules.time_limit_s": 6,
    **{f"drone.{key}": 0 for key in ("position_error_m", "height_error_m")},
}


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def test_no_timeline_shares_a_topic_with_another_or_with_the_events():
    found = timeline_topics(["Wind speed", "wind-speed", "Events", "电压", "电流"])
    assert list(found) == ["/judge/wind_speed", *(f"/judge/timeline_{n}" for n in (2, 3, 4, 5))]


@pytest.mark.slow
def test_it_holds_each_frame_the_commands_the_truth_and_the_judges_events(cli, tmp_path):
    results = gridpatrol.run("approach", out=tmp_path / "run", episodes=1, settings=SETTINGS)
    (record,) = results.cells[0].records
    assert f"{record.episode}.mcap" in cli("replay", "run", record.episode, "--mcap").stdout
    assert [p.name for p in (tmp_path / "run/replays").glob(".*")] == []
    found, times_ns = defaultdict(list), defaultdict(list)
    with (tmp_path / f"run/replays/{record.episode}.mcap").open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        assert reader.get_header().profile == "ros2"
        for _, channel, message, decoded in reader.iter_decoded_messages():
            found[channel.topic].append(decoded), times_ns[channel.topic].append(message.log_time)
        qos = {
            c.topic: c.metadata["offered_qos_profiles"]
            for c in reader.get_summary().channels.values()
        }
    steps = round(4 * record.metrics["time_s"])
    ticks_ns = [10**12 + tick * 250_000_000 for tick in range(steps + 1)]
    for topic in ("/clock", "/camera/color/image_raw", "/odom", "/imu", "/truth/labels"):
        assert times_ns[topic] == ticks_ns
    assert times_ns["/cmd_vel"] == ticks_ns[:-1]
    assert ("durability: 1" in qos["/tf_static"], "durability: 1" in qos["/tf"]) == (True, False)
    assert json.loads(found["/briefing"][0].data)["briefing"]["goal"] == "approach"

    rgb = found["/camera/color/image_raw"][-1]
    assert (rgb.width, rgb.height, rgb.encoding, len(rgb.data)) == (64, 48, "rgb8", 64 * 48 * 3)
    assert np.frombuffer(rgb.data, np.uint8).std() > 5
    assert found["/camera/mask/image_raw"][-1].data == found["/truth/labels"][-1].data
    links = {link.child_frame_id: link for tf in found["/tf"] for link in tf.transforms}
    believed_m = xyz(links["odom"].transform.translation) + xyz(
        found["/odom"][-1].pose.pose.position
    )
    assert believed_m == pytest.approx(xyz(found["/truth/position"][-1].point), abs=1e-3)
    assert len(found["/truth/path"][0].points) == steps + 1

    assert len(found["/shutter"]) == record.metrics["photos"] > 0
    photos = [log for log in found["/judge/events"] if log.msg.startswith("Photograph")]
    assert len(photos) == record.metrics["photos"]
    assert any(log.msg.startswith(record.cause) for log in found["/judge/events"])
    assert json.loads(found["/judge/outcome"][0].data)["cause"] == record.cause
    least_m = min(sample.data for sample in found["/judge/clearance"])
    assert least_m == pytest.approx(record.metrics["least_clearance_m"], abs=0.01)
