"""The electrical power that a quadrotor's rotors draw, by momentum theory."""

import math

from gridpatrol.interfaces.airframe import AIR_KG_M3, Airframe

INDUCED_FACTOR = 1.15  # tip losses and uneven inflow
PROFILE_SHARE = 0.45  # the blades' own drag, as a share of the ideal power of a hover
PROFILE_GROWTH = 4.65  # with the square of the advance ratio
DRIVE_EFFICIENCY = 0.8  # of motors and their controllers
IDEAL_SHARE = DRIVE_EFFICIENCY / (INDUCED_FACTOR + PROFILE_SHARE)  # of a hover's power


def induced_mps(hover_mps: float, axial_mps: float, edgewise_mps: float) -> float:
    """Solve Glauert's equation for the speed that a rotor adds to the air, by Newton's method."""
    found = hover_mps
    for _ in range(6):
        through_mps = math.hypot(edgewise_mps, axial_mps + found)
        slope = through_mps + found * (axial_mps + found) / through_mps
        found -= (found * through_mps - hover_mps**2) / slope
    return found


def rotor_power_w(frame: Airframe, thrust_n: float, axial_mps: float, edgewise_mps: float) -> float:
    """Add the induced, profile, parasite and climb power of all four rotors.

    The airspeeds are along the thrust and across it. Thrust times the first is the work against
    drag and gravity. Sinking into its own wake, where the theory fails, a rotor saves nothing.
    """
    thrust_n, axial_mps = max(thrust_n, 1e-6), max(axial_mps, 0.0)
    hover_mps = math.sqrt(thrust_n / (2 * AIR_KG_M3 * frame.disc_area_m2))
    rotor_rad_s = frame.max_rotor_rad_s * math.sqrt(thrust_n / frame.max_thrust_n)
    advance_ratio = edgewise_mps / (rotor_rad_s * frame.propeller_diameter_m / 2)
    induced = INDUCED_FACTOR * induced_mps(hover_mps, axial_mps, edgewise_mps)
    profile = PROFILE_SHARE * hover_mps * (1 + PROFILE_GROWTH * advance_ratio**2)
    return thrust_n * (induced + profile + axial_mps) / DRIVE_EFFICIENCY
