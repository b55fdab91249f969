"""Robot specs: what a robot card holds. The simulator, the judge and the briefing share one.

A drone's is here, and an arm's in `arm_spec`.
"""

import math
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PrivateAttr, model_validator
from pydantic import PositiveFloat as Positive

from gridpatrol.config.settings import Card, Settings
from gridpatrol.errors import InputError
from gridpatrol.interfaces.airframe import Airframe, derived, fill
from gridpatrol.interfaces.arm_spec import ArmSpec as ArmSpec
from gridpatrol.interfaces.arm_spec import MobileBase as MobileBase
from gridpatrol.interfaces.rotor_power import IDEAL_SHARE, rotor_power_w
from gridpatrol.interfaces.still_camera import StillCamera

MAX_WH_PER_KG = 500.0  # of the whole aircraft; the best cells alone hold less
MIN_EFFICIENCY, MAX_EFFICIENCY = 0.15, 0.85  # a hover's ideal power, over what its rotors draw


class Battery(Settings):
    """A drone's batteries, all together."""

    capacity_wh: Positive
    """The capacity of all the packs together."""
    avionics_w: float = Field(20.0, ge=0, le=1000)
    """The load of everything but the rotors, such as computers and cameras."""
    hover_time_min: float = derived(gt=0)
    """The time from full to empty in still air. If you give it, the rotors' power is scaled to
    match."""


class DroneSpec(Card):
    """A quadrotor with a battery, whose cameras are on a gimbal."""

    format: Literal[1] = 1
    """The version of the card's format."""
    airframe: Airframe
    battery: Battery
    max_level_mps: float = Field(10.0, ge=0.5, le=40)
    """The level speed that an action of 1 asks for."""
    max_climb_mps: float = Field(4.0, ge=0.2, le=15)
    """The rate of climb that an action of 1 asks for."""
    max_descent_mps: float = derived(ge=0.2, le=15)
    """A faster descent is cut to this, which is by default `max_climb_mps`. If it is the larger of
    the two, it is what an action of 1 means."""
    max_yaw_deg_s: float = Field(90.0, ge=5, le=360)
    """The yaw rate that an action of 1 asks for."""
    min_gimbal_deg: Annotated[float, AfterValidator(lambda deg: max(deg, -90.0))] = Field(
        -90.0, ge=-180, le=0
    )
    """The gimbal's lowest pitch. An action can ask for no more than straight down."""
    max_gimbal_deg: Annotated[float, AfterValidator(lambda deg: min(deg, 90.0))] = Field(
        35.0, ge=0, le=180
    )
    """The gimbal's highest pitch. An action can ask for no more than straight up."""
    max_gimbal_yaw_deg: float = Field(90.0, ge=0, le=180)
    """How far the gimbal turns each way from the heading, if there is a still camera."""
    max_gimbal_deg_s: float = Field(120.0, ge=5, le=1000)
    """The gimbal's speed."""
    _still: StillCamera | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        frame, battery = self.airframe.able_to_reach(self.max_level_mps), self.battery.model_copy()
        vars(self).update(airframe=frame, battery=battery)
        fill(self, max_descent_mps=self.max_climb_mps)
        hover_w = rotor_power_w(frame, frame.weight_n, 0, 0) + battery.avionics_w
        fill(battery, hover_time_min=60 * battery.capacity_wh / hover_w)
        if battery.capacity_wh > MAX_WH_PER_KG * frame.mass_kg:
            raise InputError(
                f'a "battery.capacity_wh" of {battery.capacity_wh:g} would weigh more than the '
                "whole aircraft. Watt hours are volts times mAh, over 1000."
            )
        if not IDEAL_SHARE / MAX_EFFICIENCY < self._power_scale < IDEAL_SHARE / MIN_EFFICIENCY:
            raise InputError(
                f'a "battery.hover_time_min" of {battery.hover_time_min:g} does not fit this mass, '
                f"size and capacity, which give about {60 * battery.capacity_wh / hover_w:.3g}."
            )
        return self

    @property
    def still(self) -> StillCamera | None:
        """The still camera, if the scenario has one."""
        return self._still

    def carrying(self, still: StillCamera | None) -> Self:
        equipped = self.model_copy()
        equipped._still = still
        return equipped

    @property
    def radius_m(self) -> float:
        """The distance from the centre to the propellers' tips."""
        return (self.airframe.diagonal_m + self.airframe.propeller_diameter_m) / 2

    @property
    def response_s(self) -> float:
        """About how long the aircraft takes to follow a small change of speed."""
        return self.airframe.response_s

    @property
    def braking_mps2(self) -> float:
        """The greatest level acceleration."""
        return self.airframe.braking_mps2

    @property
    def _power_scale(self) -> float:
        """The rotors' power over the model's, which makes the battery last its hover time."""
        battery, frame = self.battery, self.airframe
        rotors_w = 60 * battery.capacity_wh / battery.hover_time_min - battery.avionics_w
        return rotors_w / rotor_power_w(frame, frame.weight_n, 0, 0)

    def power_w(self, thrust_n: float, axial_mps: float, edgewise_mps: float) -> float:
        """Give the battery's load. The airspeeds are along the thrust and across it."""
        rotors_w = rotor_power_w(self.airframe, thrust_n, axial_mps, edgewise_mps)
        return self._power_scale * rotors_w + self.battery.avionics_w

    def cruise_power_w(self, airspeed_mps: float) -> float:
        """Give the battery's load in steady, level flight."""
        weight_n, drag_n = self.airframe.weight_n, self.airframe.drag_n(airspeed_mps)
        thrust_n = math.hypot(weight_n, drag_n)
        return self.power_w(thrust_n, *(airspeed_mps * n / thrust_n for n in (drag_n, weight_n)))
