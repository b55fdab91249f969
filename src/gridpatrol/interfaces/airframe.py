"""A quadrotor's body, rotors and drag. What a card leaves out follows from its mass and size."""

import math
from typing import Any, Self

from pydantic import Field, model_validator
from pydantic import PositiveFloat as Positive

from gridpatrol.config.settings import Settings
from gridpatrol.errors import InputError

GRAVITY_MPS2 = 9.81
AIR_KG_M3 = 1.225
MIN_THRUST_TO_WEIGHT, MAX_THRUST_TO_WEIGHT = 1.2, 15.0
MAX_DISC_LOADING_N_M2 = 500.0  # the most heavily loaded multirotors have about half of this
MAX_PROPELLER_SHARE = 0.85  # of the diagonal; neighbours' tips meet at 0.71
STEERING_SHARE = 0.97  # of the full thrust, that the velocity loop may ask for
FASTEST_RESPONSE_S, SLOWEST_RESPONSE_S = 1 / 2.6, 1.5


def derived(**limits: Any) -> Any:
    """Declare a key that a card may leave out, and that `fill` then works out."""
    return Field(default_factory=float, **limits)


def fill(section: Settings, **values: Any) -> None:
    """Give a section these values for the keys that its card left out, unless it has some."""
    unset = (k for k in values if k not in section.model_fields_set and not getattr(section, k))
    vars(section).update({key: values[key] for key in unset})


class Airframe(Settings):
    """A quadrotor's rigid body, rotors and drag, and its autopilot's limits."""

    mass_kg: float = Field(ge=0.1, le=50)
    """The mass at take-off, with the battery and the cameras."""
    diagonal_m: float = Field(ge=0.1, le=3)
    """The distance between opposite rotors' axes."""
    max_thrust_n: float = derived(gt=0)
    """The thrust of all four rotors together. By default it is twice the weight."""
    propeller_diameter_m: float = derived(gt=0)
    """A propeller's diameter. By default it is 0.6 of the diagonal."""
    inertia_kg_m2: tuple[Positive, Positive, Positive] = derived()
    """The inertia about the forward, left and up axes. By default it is the x500's, scaled."""
    moment_per_thrust_m: float = derived(ge=0.001, le=1)
    """A rotor's torque for each newton of thrust. By default it follows from the size."""
    max_rotor_rad_s: float = derived(ge=100)
    """A rotor's speed at full thrust. By default it follows from the thrust."""
    spin_up_s: float = derived(gt=0)
    """A rotor's time constant as it speeds up. By default it is the x500's, scaled."""
    spin_down_s: float = derived(gt=0)
    """The same as it slows down."""
    linear_drag: float = derived(ge=0)
    """Drag in N per m/s. By default it is the x500's, scaled, and lowered if it would keep the
    aircraft from `max_level_mps`."""
    quadratic_drag: float = derived(ge=0)
    """Drag in N per (m/s)², with the same kind of default."""
    max_tilt_deg: float = Field(35.0, ge=10, le=60)
    """How far the autopilot leans."""
    max_yaw_torque_nm: float = derived(gt=0)
    """The most yaw torque that the autopilot asks for. By default it follows from the size."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        """Scale the x500's figures by mass and size."""
        mass_kg, diagonal_m = self.mass_kg, self.diagonal_m
        fill(self, max_thrust_n=2 * self.weight_n, propeller_diameter_m=0.6 * diagonal_m)
        propeller_m = self.propeller_diameter_m
        fill(
            self,
            inertia_kg_m2=tuple(k * mass_kg * diagonal_m**2 for k in (0.043, 0.043, 0.08)),
            max_rotor_rad_s=self._tip_mps(self.max_thrust_n) / (propeller_m / 2),
            spin_up_s=0.045 * propeller_m,
            spin_down_s=0.09 * propeller_m,
            linear_drag=0.073 * mass_kg,
            quadratic_drag=0.0185 * mass_kg ** (2 / 3),
        )
        # Large aircraft cant their rotors, or they would hardly turn. This gives 3 rad/s^2.
        canted_m = 6 * self.inertia_kg_m2[2] / self.weight_n
        fill(self, moment_per_thrust_m=max(0.057 * propeller_m, canted_m))
        fill(self, max_yaw_torque_nm=self.weight_n / 2 * self.moment_per_thrust_m)
        self._refuse_if_implausible()
        return self

    def _tip_mps(self, thrust_n: float) -> float:
        """Give the blade tips' speed for a thrust, at a usual propeller's thrust coefficient."""
        return math.sqrt(thrust_n / (0.012 * AIR_KG_M3 * self.disc_area_m2))

    def _refuse_if_implausible(self) -> None:
        thrust = f'"max_thrust_n" is {self.max_thrust_n:.4g} N'
        weight = f"{self.mass_kg:g} kg weighs {self.weight_n:.4g} N"
        if self.thrust_to_weight < MIN_THRUST_TO_WEIGHT:
            fault = "lift itself" if self.thrust_to_weight <= 1 else "both lift itself and steer"
            raise InputError(
                f"the aircraft cannot {fault}: {thrust}, and {weight}. Its four rotors together "
                f"need at least {MIN_THRUST_TO_WEIGHT * self.weight_n:.4g} N."
            )
        if self.thrust_to_weight > MAX_THRUST_TO_WEIGHT:
            raise InputError(f"{thrust}, and {weight}. No drone is so strong. Is it in newtons?")
        if self.propeller_diameter_m > MAX_PROPELLER_SHARE * self.diagonal_m:
            raise InputError(
                f"propellers of {self.propeller_diameter_m:g} m would strike each other on a "
                f'"diagonal_m" of {self.diagonal_m:g}. Are both in metres?'
            )
        if self.weight_n / self.disc_area_m2 > MAX_DISC_LOADING_N_M2:
            raise InputError(
                f"propellers of {self.propeller_diameter_m:.3g} m are too small to carry "
                f'{self.mass_kg:g} kg. Check "diagonal_m" and "propeller_diameter_m".'
            )
        if self.response_s > SLOWEST_RESPONSE_S:
            raise InputError(
                "the aircraft would answer too slowly to be flown. Check "
                '"inertia_kg_m2", "spin_up_s" and "spin_down_s", or leave them out.'
            )
        if self.top_speed_mps < 2:
            raise InputError(
                'drag would hold the aircraft under 2 m/s. Check "linear_drag" and '
                '"quadratic_drag", or leave them out.'
            )

    @property
    def weight_n(self) -> float:
        return self.mass_kg * GRAVITY_MPS2

    @property
    def thrust_to_weight(self) -> float:
        return self.max_thrust_n / self.weight_n

    @property
    def rotor_offset_m(self) -> float:
        """The distance of a rotor from the centre, both forward and sideways."""
        return self.diagonal_m / math.sqrt(8)

    @property
    def thrust_coefficient(self) -> float:
        """One rotor's thrust over the square of its speed, in N / (rad/s)^2."""
        return self.max_thrust_n / 4 / self.max_rotor_rad_s**2

    @property
    def disc_area_m2(self) -> float:
        """The area that all four rotors sweep."""
        return math.pi * self.propeller_diameter_m**2

    @property
    def response_s(self) -> float:
        """The time constant of the velocity loop, which the autopilot's other gains follow.

        Slow rotors lengthen it, and so does a body that their thrust is slow to roll.
        """
        roll_rad_s2 = self.rotor_offset_m * self.max_thrust_n / 2 / max(self.inertia_kg_m2[:2])
        lag_s = (self.spin_up_s + self.spin_down_s) / 2
        return FASTEST_RESPONSE_S * max(1, lag_s / 0.029, math.sqrt(70 / roll_rad_s2))

    @property
    def braking_mps2(self) -> float:
        """The greatest level acceleration that tilt and thrust allow while it holds its height."""
        by_thrust = math.sqrt((STEERING_SHARE * self.thrust_to_weight) ** 2 - 1)
        return GRAVITY_MPS2 * min(math.tan(math.radians(self.max_tilt_deg)), by_thrust)

    def drag_n(self, airspeed_mps: float) -> float:
        return airspeed_mps * (self.linear_drag + self.quadratic_drag * airspeed_mps)

    @property
    def top_speed_mps(self) -> float:
        """The level airspeed at which drag takes all the push that there is."""
        push_n, linear = self.mass_kg * self.braking_mps2, self.linear_drag
        root = linear + math.sqrt(linear**2 + 4 * self.quadratic_drag * push_n)
        return 2 * push_n / root if root else math.inf

    def able_to_reach(self, speed_mps: float) -> Self:
        """Lower a derived drag, if that would keep the aircraft from its stated speed."""
        keys = {"linear_drag", "quadratic_drag"}
        if keys & self.model_fields_set or speed_mps <= 0.95 * self.top_speed_mps:
            return self
        share = self.mass_kg * self.braking_mps2 / self.drag_n(speed_mps / 0.95)
        lowered = self.model_copy()
        vars(lowered).update({key: share * getattr(self, key) for key in keys})
        return lowered
