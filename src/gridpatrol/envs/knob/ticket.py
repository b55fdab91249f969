"""An operating ticket, as a scenario writes it."""

from typing import Any, Self

from pydantic import ConfigDict, Field, model_serializer, model_validator

from gridpatrol.config.settings import Settings
from gridpatrol.errors import InputError, suggestion
from gridpatrol.interfaces.door import TicketStep
from gridpatrol.sim.worlds.cabinet.wiring import MAX_DELAY_S, Name

MAX_STEPS = 30
USUAL_WITHIN_S = 2.0
_KEYS = {"turn": ("to", "hold_s"), "press": ("hold_s",), "check": ("is", "within_s")}
_FORMS = "{turn: NAME, to: POSITION}, {press: NAME} or {check: NAME, is: VALUE}"


class Step(Settings):
    model_config = ConfigDict(serialize_by_alias=True)

    turn: Name | None = None
    """The switch to turn."""
    to: Name | None = None
    """The position to turn it to."""
    press: Name | None = None
    """The button to press."""
    hold_s: float | None = Field(None, ge=0, le=10)
    """How long to hold a button or a spring-return switch."""
    check: Name | None = None
    """The lamp or indicator to read."""
    shows: Name | None = Field(None, alias="is")
    """What it must show. If it does not, the robot must stop and decline."""
    within_s: float | None = Field(None, ge=0, le=MAX_DELAY_S)
    """How long the check may take to come true. The default is 2."""

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise InputError(f"a step is {_FORMS}.")
        known = [*_KEYS, "to", "is", "hold_s", "within_s"]
        if unknown := [key for key in given if key not in known]:
            raise InputError(f'a step has no "{unknown[0]}". {suggestion(str(unknown[0]), known)}')
        return given

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        keys = self._written().keys()
        verbs = [verb for verb in _KEYS if verb in keys]
        if len(verbs) != 1 or not (self.press or self.to or self.shows):
            raise InputError(f"a step is {_FORMS}.")
        if extra := sorted(keys - {*verbs, *_KEYS[verbs[0]]}):
            raise InputError(f'a {verbs[0]} has no "{extra[0]}". A step is {_FORMS}.')
        return self

    @model_serializer
    def _written(self) -> dict[str, Any]:
        return {"is" if key == "shows" else key: value for key, value in self if value is not None}

    @property
    def briefed(self) -> TicketStep:
        if self.check and self.shows:
            wait_s = USUAL_WITHIN_S if self.within_s is None else self.within_s
            return TicketStep("check", self.check, self.shows, wait_s)
        verb, control = ("turn", self.turn) if self.turn else ("press", self.press)
        return TicketStep(verb, str(control), self.to or "pressed", self.hold_s or 0.0)  # type: ignore[arg-type]
