"""Everything that a scenario can say about turning one knob."""

from typing import ClassVar, NamedTuple

from pydantic import Field

from gridpatrol.config.settings import Settings
from gridpatrol.envs.views import ViewSettings
from gridpatrol.errors import InputError
from gridpatrol.interfaces.arm import FORCE_LIMIT_N, TORQUE_LIMIT_NM
from gridpatrol.interfaces.robots import ArmSpec
from gridpatrol.sim.robots.cards import shipped_robot
from gridpatrol.sim.sensors.payload import WristCameraSettings
from gridpatrol.sim.worlds.cabinet.world import USUAL_DETENT_NM, CabinetSettings, KnobWorldSettings

LIMIT_PER_DETENT = 1.5  # a stiffer switch is built to take more
# A careful turn takes a share more than the detent, and some for friction and sensor noise.
TURN_PER_DETENT, TURN_EXTRA_NM = 1.15, 0.1


class Limits(NamedTuple):
    """The loads on the knob that end an episode. The briefings hold them under these names."""

    force_limit_n: float
    torque_limit_nm: float


class KnobRules(Settings):
    time_limit_s: float = Field(40.0, ge=1, le=600)
    force_limit_n: float = Field(FORCE_LIMIT_N, ge=1, le=1000)
    torque_limit_nm: float | None = Field(None, ge=0.2, le=20)  # about the knob's axis

    def limits(self, world: CabinetSettings) -> Limits:
        usual_nm = max(TORQUE_LIMIT_NM, LIMIT_PER_DETENT * (world.torque_nm or 0))
        return Limits(self.force_limit_n, self.torque_limit_nm or usual_nm)

    def check_torque(self, world: CabinetSettings) -> None:
        """Refuse a limit under which one of the scenario's knobs could not be turned."""
        detent_nm = world.torque_nm or USUAL_DETENT_NM[1]
        limit_nm = self.limits(world).torque_limit_nm
        needed_nm = round(TURN_PER_DETENT * detent_nm + TURN_EXTRA_NM, 2)
        if limit_nm < needed_nm and not world.already_remote:
            drawn = "" if world.torque_nm else ", the stiffest that is drawn,"
            raise InputError(
                f"the job is impossible: a knob of {detent_nm:g} N m{drawn} takes "
                f'{needed_nm:g} N m to turn, and "rules.torque_limit_nm" is {limit_nm:g}. '
                'Raise it, or set a lower "world.torque_nm".'
            )


class JobSettings(Settings):
    """What every task that turns a knob is set up by."""

    robot: ClassVar[ArmSpec] = shipped_robot("panda", ArmSpec)
    world: CabinetSettings
    cameras: WristCameraSettings = WristCameraSettings()
    rules: KnobRules = KnobRules()


class KnobSettings(JobSettings):
    world: KnobWorldSettings = KnobWorldSettings()
    views: ViewSettings = ViewSettings()
