"""What a scenario can say about the cabinet that is worked on."""

from collections.abc import Sequence

from pydantic import Field

from gridpatrol.errors import InputError, suggestion
from gridpatrol.interfaces.door import (
    MAX_DETENT_NM,
    MAX_DRAWING_ERROR_M,
    TARGET_ROLE,
    TO_REMOTE,
    TicketStep,
)
from gridpatrol.sim.lighting import LightingSettings
from gridpatrol.sim.worlds.cabinet.door_file import NO_FAULT, DoorCard
from gridpatrol.sim.worlds.cabinet.drawing import Mistake
from gridpatrol.sim.worlds.cabinet.legends import Language
from gridpatrol.sim.worlds.cabinet.usual_door import USUAL_WIRING
from gridpatrol.sim.worlds.cabinet.wiring import KINDS_BY_VERB, Name, Schematic

USUAL_DETENT_NM = 0.15, 0.6
KNOB_HEIGHT_M = 1.6, 2.0  # as it is drawn
MIN_KNOB_HEIGHT_M = 0.8


class CabinetSettings(LightingSettings):
    door: DoorCard | None = None
    """The path of a door file. By default a door is generated."""
    knob_height_m: float | None = Field(None, ge=MIN_KNOB_HEIGHT_M, le=KNOB_HEIGHT_M[1])
    """The height of a generated door's knobs. By default it is drawn from 1.6 to 2."""
    step_deg: float | None = Field(None, ge=30, le=90)
    """The angle between a generated switch's positions. By default it is 45, 60 or 90."""
    torque_nm: float | None = Field(None, ge=0.05, le=MAX_DETENT_NM)
    """A switch's peak torque between two detents. By default it is drawn from 0.15 to 0.6, or is
    the door file's."""
    language: Language | None = None
    """The language of the legends. By default it is drawn, or is the door file's."""
    already_remote: bool = False
    """Whether the knob starts at remote, and so must be left alone."""
    state: dict[Name, Name] = Field({})
    """Values that the cabinet is found with, such as `{local-remote: remote}`."""
    fault: Name = NO_FAULT
    """What is wrong with the cabinet: one of its door's faults."""
    drawing: Mistake = "right"
    """How the door's drawing in the briefing is wrong, if it is."""
    drawing_error_m: float = Field(0.0, ge=0, le=MAX_DRAWING_ERROR_M)
    """Each control is drawn up to this far from its place. The briefing states it."""

    @property
    def wiring(self) -> Schematic:
        return self.door.wiring if self.door else USUAL_WIRING

    @property
    def given_state(self) -> dict[str, str]:
        return ({TARGET_ROLE: "remote"} if self.already_remote else {}) | self.state

    def stiffest_nm(self, ticket: Sequence[TicketStep]) -> float:
        """Give the most torque that a knob on the ticket can take to turn."""
        if self.torque_nm or not self.door:
            return self.torque_nm or USUAL_DETENT_NM[1]
        turned = (self.door.controls[step.control] for step in ticket if step.verb == "turn")
        return max((entry.torque_nm for entry in turned), default=0.0)

    def check_job(self, ticket: Sequence[TicketStep]) -> None:
        """Refuse a ticket, a state or a fault that names what the door does not have."""
        wiring, where = self.wiring, ""
        try:
            for number, step in enumerate(ticket, 1):
                where = (
                    'the job with no "ticket"'
                    if ticket is TO_REMOTE
                    else f'"ticket", step {number}'
                )
                wiring.check(step.control, step.value, KINDS_BY_VERB[step.verb])
                is_sprung = wiring.kinds[step.control] == "spring-return"
                if is_sprung and step.value == wiring.values[step.control][0]:
                    raise InputError(f'"{step.control}" returns to "{step.value}" by itself.')
                if step.wait_s and wiring.kinds[step.control] == "selector":
                    raise InputError(f'"{step.control}" stays where it is put, so has no "hold_s".')
            for name, value in self.given_state.items():
                where = '"world.state"' if name in self.state else '"world.already_remote"'
                wiring.check(name, value, ("selector", "lamp", "indicator", "state"))
            if self.door:  # whose rules may never settle after some step
                where = self.door.source
                wiring.failing_check(ticket, self.given_state)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        if self.fault not in (faults := [NO_FAULT, *wiring.faults]):
            raise InputError(
                f'"world.fault": the door has no "{self.fault}". {suggestion(self.fault, faults)}'
            )
        for key in ("knob_height_m", "step_deg"):
            if self.door and getattr(self, key):
                raise InputError(f'"world.{key}" is for generated doors. Change the door\'s file.')


class KnobWorldSettings(CabinetSettings):
    view_angle_deg: float | None = Field(None, ge=-50, le=50)
    """The camera's first angle off the door's normal, positive from the right. By default it is
    drawn from -45 to 45."""
    start_distance_m: float | None = Field(None, ge=0.2, le=0.5)
    """The camera's first distance from the knob. By default it is drawn from 0.25 to 0.5."""
