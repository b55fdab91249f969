"""Everything that a scenario can say about the work at one cabinet."""

from typing import Any, NamedTuple, Self

from pydantic import Field, model_validator

from gridpatrol.config.settings import Settings
from gridpatrol.envs.knob.robot_settings import RobotSettings
from gridpatrol.envs.knob.ticket import MAX_STEPS, Step
from gridpatrol.envs.views import ViewSettings
from gridpatrol.errors import InputError
from gridpatrol.interfaces.arm import FORCE_LIMIT_N, TORQUE_LIMIT_NM
from gridpatrol.interfaces.door import TO_REMOTE, TicketStep
from gridpatrol.sim.worlds.cabinet.settings import CabinetSettings, KnobWorldSettings

LIMIT_PER_DETENT = 1.5  # a stiffer switch is built to take more
# A careful turn takes a share more than the detent, and some for friction and sensor noise.
TURN_PER_DETENT, TURN_EXTRA_NM = 1.15, 0.1
MAX_TIME_LIMIT_S = 600
TIME_PER_STEP_S = 25.0  # that each step after the first adds to the usual time limit


class Limits(NamedTuple):
    """The loads on the knob that end an episode. The briefings hold them under these names."""

    force_limit_n: float
    torque_limit_nm: float


class KnobRules(Settings):
    time_limit_s: float = Field(40.0, ge=1, le=MAX_TIME_LIMIT_S)
    """The simulated time allowed for the whole job. Each step of a ticket after the first adds 25
    to the default."""
    force_limit_n: float = Field(FORCE_LIMIT_N, ge=1, le=1000)
    """The most force that a control may bear, besides the grip."""
    torque_limit_nm: float | None = Field(None, ge=0.2, le=20)
    """The most torque about a knob's axis. By default it is 1.5 times the torque of the stiffest
    switch to be turned, and at least 1."""

    def limits(self, detent_nm: float) -> Limits:
        usual_nm = max(TORQUE_LIMIT_NM, LIMIT_PER_DETENT * detent_nm)
        return Limits(self.force_limit_n, self.torque_limit_nm or usual_nm)

    def check_torque(self, world: CabinetSettings, ticket: tuple[TicketStep, ...]) -> None:
        """Refuse a limit under which one of the scenario's knobs could not be turned."""
        detent_nm = world.stiffest_nm(ticket)
        limit_nm = self.limits(detent_nm).torque_limit_nm
        needed_nm = round(TURN_PER_DETENT * detent_nm + TURN_EXTRA_NM, 2)
        if limit_nm < needed_nm and not (world.already_remote and ticket is TO_REMOTE):
            drawn = "" if world.torque_nm or world.door else ", the stiffest that is drawn,"
            raise InputError(
                f"the job is impossible: a knob of {detent_nm:g} N m{drawn} takes "
                f'{needed_nm:g} N m to turn, and "rules.torque_limit_nm" is {limit_nm:g}. '
                'Raise it, or set a lower "world.torque_nm".'
            )


class JobSettings(RobotSettings):
    """What every task that works at a cabinet is set up by."""

    world: CabinetSettings
    rules: KnobRules = KnobRules()
    ticket: tuple[Step, ...] | None = Field(None, min_length=1, max_length=MAX_STEPS)
    """The steps to carry out, in order. By default the job is to turn `local-remote` to
    `remote`."""

    @model_validator(mode="before")
    @classmethod
    def _allow_time_for_ticket(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        ticket, rules = given.get("ticket"), given.get("rules") or {}
        if not (isinstance(ticket, list | tuple) and ticket and isinstance(rules, dict)):
            return given
        usual_s = cls.model_fields["rules"].default.time_limit_s
        limit_s = min(usual_s + TIME_PER_STEP_S * (len(ticket) - 1), MAX_TIME_LIMIT_S)
        return given | {"rules": {"time_limit_s": limit_s} | rules}

    @model_validator(mode="after")
    def _set_arm_for_ticket(self) -> Self:
        if len({step.control for step in self.steps}) > 1:
            vars(self).update(robot=self.robot.set_for_spread_work())
        return self

    @property
    def steps(self) -> tuple[TicketStep, ...]:
        """The ticket. Without one, the job is to turn the local/remote knob to remote."""
        return tuple(step.briefed for step in self.ticket) if self.ticket else TO_REMOTE


class KnobSettings(JobSettings):
    world: KnobWorldSettings = KnobWorldSettings()
    views: ViewSettings = ViewSettings()
