"""A ROS domain for each running episode, and keeping its discovery on this machine."""

import os
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from gridpatrol.bridges.protocol import ProgramError

DOMAINS = range(100, 0, -1)  # whose ports lie below those that Linux hands out
# A domain has 250 ports. DDS leaves the third unused, and gives the eleventh to its first process.
FIRST_PORT, DOMAIN_PORTS, LOCK_PORT, PROCESS_PORT = 7400, 250, 2, 10
PROFILE = Path(__file__).with_name("loopback.xml")
_WIDER_DISCOVERY = (
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "FASTDDS_ENVIRONMENT_FILE",
    "ROS2_EASY_MODE",
    "CYCLONEDDS_URI",
)


@contextmanager
def reserved_domain() -> Iterator[int]:
    """Hold a domain that is not the user's own, and that no node or other episode here is in."""
    for domain in (d for d in DOMAINS if str(d) != os.environ.get("ROS_DOMAIN_ID")):
        with socket.socket(type=socket.SOCK_DGRAM) as lock:
            try:
                with socket.socket(type=socket.SOCK_DGRAM) as probe:
                    for holder, offset in ((lock, LOCK_PORT), (probe, PROCESS_PORT)):
                        holder.bind(("127.0.0.1", FIRST_PORT + DOMAIN_PORTS * domain + offset))
            except OSError:
                continue
            yield domain
            return
    raise ProgramError(f"none of {len(DOMAINS)} ROS domains is free. Use fewer workers.")


def on_localhost(environment: Mapping[str, str]) -> dict[str, str]:
    """Change an environment so that nodes which start in it find only this machine's."""
    kept = {name: value for name, value in environment.items() if name not in _WIDER_DISCOVERY}
    middleware = kept.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp"
    if "fastrtps" not in middleware:
        return kept | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_LOCALHOST_ONLY": "1"}
    if kept.get("ROS_DISTRO", "") < "kilted":  # which warns of this older name
        kept["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(PROFILE)
    return kept | {
        "RMW_IMPLEMENTATION": middleware,
        "FASTDDS_DEFAULT_PROFILES_FILE": str(PROFILE),
        "SKIP_DEFAULT_XML_FILE": "1",  # or a profile in the working folder would displace ours
        # ROS's own settings would add transports that listen on every interface.
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_LOCALHOST_ONLY": "",
    }
