"""A node for the tests. It runs in ROS's Python, and its first argument names what it does."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Empty, String
from tf2_msgs.msg import TFMessage

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STUBBORN = "import signal, time; signal.signal(2, signal.SIG_IGN); time.sleep(600)"
MASK = "/camera/mask/image_raw"

rclpy.init()
node = rclpy.create_node("tested", parameter_overrides=[Parameter("use_sim_time", value=True)])
seen = {}


def keep(kind, topic, qos=1, then=lambda: None):
    node.create_subscription(kind, topic, lambda got: (seen.update({topic: got}), then()), qos)


def commander(topic="/cmd_vel"):
    publisher = node.create_publisher(TwistStamped, topic, 10)

    def command(stamp, forward_mps=0.0, frame=""):
        message = TwistStamped()
        message.header.stamp, message.header.frame_id = stamp, frame
        message.twist.linear.x = float(forward_mps)
        publisher.publish(message)

    return command


def time_s(stamp):
    return stamp.sec + stamp.nanosec / 1e9 - 1000


def work(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until:
        pass


def projects():
    """Report the pixel of the point in `args`, with the domain and the addresses that it is on."""
    command, findings = commander(), node.create_publisher(String, "/findings", 1)

    def answer():
        if len(seen) < 4:
            return
        point, info = np.array(json.loads(seen["/briefing"].data)["args"]["point"]), seen["/info"]
        links = {
            t.header.frame_id: t for t in (*seen["/tf"].transforms, *seen["/tf_static"].transforms)
        }
        frame = "start"
        while frame != info.header.frame_id:
            frame, motion = links[frame].child_frame_id, links[frame].transform
            shift, turn = motion.translation, motion.rotation
            point, back = point - (shift.x, shift.y, shift.z), -np.array([turn.x, turn.y, turn.z])
            point = point + 2 * np.cross(back, np.cross(back, point) + turn.w * point)
        pixel = info.p.reshape(3, 4) @ [*point, 1]
        sockets = Path("/proc/self/net/udp").read_text().splitlines()[1:]
        report = {
            "pixel": (pixel[:2] / pixel[2]).tolist(),
            "domain": node.context.get_domain_id(),
            "addresses": [line.split()[1].partition(":")[0] for line in sockets],
        }
        findings.publish(String(data=json.dumps(report)))
        command(info.header.stamp)

    keep(String, "/briefing", LATCHED, answer), keep(TFMessage, "/tf_static", LATCHED, answer)
    keep(TFMessage, "/tf", 1, answer), keep(CameraInfo, "/info", 1, answer)


def segments():
    """Publish the mask that it is given, with its pylons rubbed out, and only after the command."""
    command, masks = commander(), node.create_publisher(Image, "/segmentation", 1)
    finish = node.create_publisher(Empty, "/finish", 1)

    def answer():
        image = seen[MASK]
        if time_s(image.header.stamp) == 0.5:
            finish.publish(Empty())
        else:
            command(image.header.stamp)
        image.data = bytes(image.data).replace(b"\1", b"\0")
        masks.publish(image)

    keep(Image, MASK, 1, answer)


def thinks():
    """Answer the frames at 0 s and 0.75 s alone, after working far longer than `idle_s`."""
    command = commander()

    def answer():
        if time_s(stamp := seen[MASK].header.stamp) in (0, 0.75):
            work(0.1)
            command(stamp, 1 + time_s(stamp))

    keep(Image, MASK, 1, answer)


def lags():
    """Answer each frame with its time, under a stamp that the clock has left behind."""
    command, old = commander(), rclpy.time.Time(seconds=999).to_msg()
    keep(Image, MASK, 1, lambda: command(old, time_s(seen[MASK].header.stamp)))


def quits():
    """Work for a while after the first answer, release the shutter, and later finish unasked."""
    command = commander()
    shutter, finish = (node.create_publisher(Empty, name, 1) for name in ("/shutter", "/finish"))

    def answer():
        command(seen[MASK].header.stamp)
        work(0.03)
        shutter.publish(Empty())
        while not (mark := Path(sys.argv[2])).exists():
            time.sleep(0.05)
        finish.publish(Empty())
        mark.unlink()
        time.sleep(600)

    keep(Image, MASK, 1, answer)


def ticks():
    """Publish the simulated time from a timer, in a plain Twist and with best effort."""
    publisher, message = node.create_publisher(Twist, "/cmd_vel", qos_profile_sensor_data), Twist()

    def answer():
        message.linear.x = time_s(node.get_clock().now().to_msg())
        publisher.publish(message)

    node.create_timer(0.05, answer)


def misbehaves():
    """Leave an orphan that ignores Ctrl-C in a session of its own, and then fail as told."""
    how, mark = sys.argv[2:]
    orphan = f"import subprocess as s; s.Popen({[sys.executable, '-c', STUBBORN, mark]!r})"
    subprocess.run([sys.executable, "-c", orphan], start_new_session=True, check=True)
    commander()

    def fail():
        print("my last words")
        if how == "dies":
            os._exit(3)
        if how == "is-reported":
            print("[ERROR] [planner-2]: process has died [pid 7, exit code -11, cmd 'planner'].")
        Path(mark).touch()
        time.sleep(600)

    keep(Image, MASK, 1, fail)


globals()[sys.argv[1]]()
rclpy.spin(node)
