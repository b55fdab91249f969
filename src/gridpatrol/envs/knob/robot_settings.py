"""A scenario's keys for the arm: which it is, how it is commanded, and how it falls short."""

from typing import Self

from pydantic import Field, model_validator

from gridpatrol.config.settings import Settings
from gridpatrol.errors import InputError
from gridpatrol.interfaces.arm_spec import ActionKind
from gridpatrol.sim.robots.cards import ArmCard, read_arm
from gridpatrol.sim.robots.inner_loop import ArmSettings
from gridpatrol.sim.robots.reach import reach_of
from gridpatrol.sim.sensors.payload import WristCameraSettings


class RobotSettings(Settings):
    robot: ArmCard = Field(default_factory=lambda: read_arm("panda"))
    """The arm: `panda`, `xarm6`, or the path of an arm card."""
    action: ActionKind = "twist"
    """`twist` commands the hand's velocity and spin, and `joints` each joint's velocity."""
    arm: ArmSettings = ArmSettings()
    cameras: WristCameraSettings = WristCameraSettings()

    @model_validator(mode="after")
    def _equip(self) -> Self:
        """The spec says what an action means, and the cameras' depth sensors are the robot's."""
        robot = self.robot.commanded_by(self.action)
        vars(self).update(robot=robot, cameras=self.cameras.on(robot))
        return self

    def check_reach(self) -> None:
        """Refuse a user's arm that could not turn a knob from where it stands."""
        if not self.robot.is_built_in and (lacks := reach_of(self.robot).lacks):
            raise InputError(
                f"the job is impossible: the arm of {self.robot.source} cannot {lacks[0]}. "
                'Run "gridpatrol check" on its card.'
            )
