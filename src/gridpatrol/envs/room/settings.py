"""Everything that a scenario can say about a job in the distribution room."""

from pydantic import Field

from gridpatrol.envs.knob.settings import JobSettings, KnobRules
from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.geometry.camera_settings import FieldOfView
from gridpatrol.sim.sensors.payload import Payload, WristCameraSettings
from gridpatrol.sim.worlds.room.settings import RoomWorldSettings

# What a robot that only parks never meets.
KNOB_ONLY_KEYS = (
    *("world.glare_lux", "world.lamps", "world.torque_nm", "ticket"),
    *("rules.force_limit_n", "rules.torque_limit_nm"),
    *("cameras.fov_deg", "cameras.mount_error_m", "cameras.mount_error_deg"),
    *("action", "arm.command_delay_s", "arm.tracking_error_deg"),
)


class RoomCameraSettings(WristCameraSettings):
    """Both cameras give pictures of one size."""

    navigation_fov_deg: FieldOfView = 65.0
    """The vertical field of view of the camera on the mast."""

    @property
    def navigation_lens(self) -> Intrinsics:
        return Intrinsics(*self.size_px, self.navigation_fov_deg)

    @property
    def navigation_payload(self) -> Payload:
        return self.indoor_payload(self.navigation_lens, self._base_depth)


class RoomRules(KnobRules):
    time_limit_s: float = Field(150.0, ge=1, le=1800)


class RoomSettings(JobSettings):
    world: RoomWorldSettings = RoomWorldSettings()
    cameras: RoomCameraSettings = RoomCameraSettings()
    rules: RoomRules = RoomRules()
