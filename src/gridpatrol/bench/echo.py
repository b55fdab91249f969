"""The benchmark's controllers in another process. Each reads a whole frame, and stands still."""

import json
import sys
from functools import partial
from typing import Any


def program(is_binary: bool) -> None:
    with open(0, "rb", buffering=1 << 20) as requests:
        for line in requests:
            for array in json.loads(line).get("observation", {}).values():
                if is_binary and isinstance(array, dict):
                    requests.read(array["bytes"])
            print(json.dumps({"binary": is_binary, "action": []}), flush=True)


def node() -> None:
    """Take the colour picture and the mask of either camera, and answer the mask."""
    import rclpy
    from geometry_msgs.msg import TwistStamped
    from sensor_msgs.msg import Image

    def answer(publisher: Any, image: Any) -> None:
        command = TwistStamped()
        command.header.stamp = image.header.stamp
        publisher.publish(command)

    rclpy.init()
    echo = rclpy.create_node("echo")
    for camera, topic in (("camera", "/cmd_vel"), ("wrist_camera", "/hand/cmd_vel")):
        on_mask = partial(answer, echo.create_publisher(TwistStamped, topic, 1))
        echo.create_subscription(Image, f"/{camera}/color/image_raw", lambda _: None, 1)
        echo.create_subscription(Image, f"/{camera}/mask/image_raw", on_mask, 1)
    rclpy.spin(echo)


if __name__ == "__main__":
    node() if sys.argv[1] == "ros2" else program(sys.argv[1] == "binary")
