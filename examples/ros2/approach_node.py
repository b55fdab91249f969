"""An ordinary rclpy node. It flies up to the insulator string in view, and photographs it."""

import json
import math

import numpy as np
import rclpy
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Empty, Float64, String

HEIGHT_SHARE = 0.33  # of the picture, that the string is to fill
BELOW_RAD = 0.2  # from below, it stands against the sky
ASIDE_RAD = (0.35, 0.5, 0.65)  # off the line's normal, for each photograph that the rules allow
MAX_MPS, NEAR_M = 2.5, 0.7
INPUTS = {
    "/camera/mask/image_raw": Image,
    "/camera/mask/camera_info": CameraInfo,
    "/odom": Odometry,
    "/joint_states": JointState,
}


def direction(yaw, up=0.0):
    return np.array([math.cos(up) * math.cos(yaw), math.cos(up) * math.sin(yaw), math.sin(up)])


def boxes_in(marked):
    """Give the middle and the length of each group of marked pixels, joined over small gaps."""
    pixels = np.argwhere(marked)[:, ::-1]
    cells = [tuple(cell) for cell in (pixels // max(len(marked) // 64, 1)).tolist()]
    left = set(cells)
    while left:
        group = [min(left)]
        left.remove(group[0])
        for x, y in group:
            near = left & {(x + i, y + j) for i in range(-2, 3) for j in range(-2, 3)}
            left -= near
            group += near
        members = set(group)
        own = pixels[[cell in members for cell in cells]]
        yield (own.min(axis=0) + own.max(axis=0)) / 2, np.ptp(own, axis=0).max() + 1


class Approach(Node):
    def __init__(self):
        super().__init__("approach")
        self.inputs, self.place_m, self.photos = {}, None, 0
        self.cmd_vel = self.create_publisher(TwistStamped, "/cmd_vel", 1)
        self.gimbal = self.create_publisher(Float64, "/gimbal/pitch", 1)
        self.shutter = self.create_publisher(Empty, "/shutter", 1)
        self.finish = self.create_publisher(Empty, "/finish", 1)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(String, "/briefing", self.on_briefing, latched)
        for topic, kind in INPUTS.items():
            self.create_subscription(kind, topic, self.on_input, 1)

    def on_briefing(self, message):
        told = json.loads(message.data)
        self.insulator = told["classes"].index("insulator")
        self.string_m = 0.4 + 0.008 * told["briefing"]["voltage_kv"]  # roughly
        self.normal_rad = told["briefing"]["line_yaw_rad"] + math.pi / 2

    def on_input(self, message):
        """Answer once every input of the frame has come, whatever their order."""
        self.inputs[type(message)] = message
        if len(self.inputs) < len(INPUTS):
            return
        image, info, odometry, joints = (self.inputs.pop(kind) for kind in INPUTS.values())
        at, turn = odometry.pose.pose.position, odometry.pose.pose.orientation
        self.position_m, self.yaw = np.array([at.x, at.y, at.z]), 2 * math.atan2(turn.z, turn.w)
        self.track(image, info.k, up=-joints.position[0])
        command = TwistStamped()
        command.header.stamp, command.header.frame_id = odometry.header.stamp, "odom"
        if self.place_m is None:
            command.twist.linear.z = -0.5  # steel may hide it
        else:
            self.steer(command.twist, self.string_m * info.k[4] / (HEIGHT_SHARE * image.height))
        self.cmd_vel.publish(command)  # last, since it ends the step

    def track(self, image, k, up):
        """Place each string by its length in the picture, and follow one of them."""
        mask = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width)
        right, down = direction(self.yaw - math.pi / 2), direction(self.yaw, up - math.pi / 2)
        offsets_m = []
        for middle, length_px in boxes_in(mask == self.insulator):
            x, y = (middle - k[[2, 5]]) / k[[0, 4]]
            ray = direction(self.yaw, up) + x * right + y * down
            offsets_m.append(ray * self.string_m * k[4] / length_px)
        if self.place_m is None:  # an approach starts with one that fills about a sixth
            expected_m = direction(self.yaw, up) * self.string_m * k[4] / (image.height / 6)
            leeway_rad, gain = 0.5, 1.0
        else:
            expected_m, leeway_rad, gain = self.place_m - self.position_m, 0.1, 0.4

        def mismatch(offset_m):
            ratio = np.linalg.norm(offset_m) / np.linalg.norm(expected_m)
            angle_rad = np.linalg.norm(offset_m / ratio - expected_m) / np.linalg.norm(expected_m)
            return angle_rad / leeway_rad + abs(math.log(ratio)) / 0.3

        if offsets_m and mismatch(best_m := min(offsets_m, key=mismatch)) < 2.5:
            self.place_m = self.position_m + expected_m + gain * (best_m - expected_m)

    def steer(self, twist, range_m):
        """Fly to beside and below the string while aiming at it, and take the photographs."""
        x, y, z = self.place_m - self.position_m
        bearing = math.atan2(-y, -x)
        off_normal = math.remainder(bearing - self.normal_rad, math.pi)
        bearing += math.copysign(ASIDE_RAD[self.photos], off_normal) - off_normal
        way_m = self.place_m + range_m * direction(bearing, -BELOW_RAD) - self.position_m
        velocity = way_m * min(0.9, MAX_MPS / np.linalg.norm(way_m))
        twist.linear.x, twist.linear.y, twist.linear.z = velocity.tolist()
        off_aim = math.remainder(math.atan2(y, x) - self.yaw, math.tau)
        twist.angular.z = 2.0 * off_aim
        self.gimbal.publish(Float64(data=-math.atan2(z, math.hypot(x, y))))
        if np.linalg.norm(way_m) < NEAR_M and abs(off_aim) < 0.08:
            self.shutter.publish(Empty())
            if self.photos == len(ASIDE_RAD) - 1:
                self.finish.publish(Empty())
            self.photos = min(self.photos + 1, len(ASIDE_RAD) - 1)


def main():
    rclpy.init()
    rclpy.spin(Approach())


if __name__ == "__main__":
    main()
