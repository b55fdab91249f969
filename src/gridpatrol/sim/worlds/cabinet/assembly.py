"""A whole cabinet, from a door file or generated: its looks, its controls and their state."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.interfaces.door import TARGET_ROLE, TicketStep, WorkOrder
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.worlds.cabinet.cabinet import (
    CabinetDesign,
    build_cabinet,
    build_own_cabinet,
    draw_design,
)
from gridpatrol.sim.worlds.cabinet.door_file import Photo
from gridpatrol.sim.worlds.cabinet.drawing import as_drawn
from gridpatrol.sim.worlds.cabinet.fittings import Button, Fitting
from gridpatrol.sim.worlds.cabinet.own_door import own_controls
from gridpatrol.sim.worlds.cabinet.panel import Panel
from gridpatrol.sim.worlds.cabinet.settings import KNOB_HEIGHT_M, USUAL_DETENT_NM, CabinetSettings
from gridpatrol.sim.worlds.cabinet.switches import Switch
from gridpatrol.sim.worlds.cabinet.usual_door import draw_fittings, draw_switches
from gridpatrol.sim.worlds.cabinet.wiring import Circuit, Rule, Values

Control = Switch | Fitting
CONTROL_ROOM_M = 0.05  # from its middle: what its plate and its label take up


@dataclass(frozen=True, eq=False)
class Cabinet:
    """The truth, in the door's axes."""

    design: CabinetDesign
    shell: Panel  # all that is fixed
    switches: tuple[Switch, ...]
    fittings: tuple[Fitting, ...]
    rules: tuple[Rule, ...]
    start: Values
    stuck: Values  # what its fault holds fast
    exact: WorkOrder
    order: WorkOrder  # as the robot is given it
    is_drawn_wrong: bool
    photo: Photo | None

    @cached_property
    def controls(self) -> dict[str, Control]:
        controls: tuple[Control, ...] = (*self.switches, *self.fittings)
        return {control.drawn.role: control for control in controls}

    @cached_property
    def worked(self) -> dict[str, Switch | Button]:
        """The controls that the ticket turns or presses."""
        named = {step.control: self.controls[step.control] for step in self.exact.ticket}
        return {name: own for name, own in named.items() if isinstance(own, Switch | Button)}

    @cached_property
    def work_m(self) -> np.ndarray:
        return self.exact.work_m

    @property
    def stiffest_nm(self) -> float:
        """The most torque that a knob on the ticket takes."""
        return max((s.torque_nm for s in self.switches if s.drawn.role in self.worked), default=0.0)

    def circuit(self) -> Circuit:
        return Circuit(self.rules, self.start, self.stuck).settled()

    def travels(self, values: Values) -> dict[str, float]:
        """Give how far each control's part has moved. Handles and caps are as they were found."""
        return {
            **{switch.drawn.role: switch.start_rad for switch in self.switches},
            **{
                f.drawn.role: 0.0 if f.drawn.kind == "button" else f.travel_of(values[f.drawn.role])
                for f in self.fittings
            },
        }

    def poses(self, travels: Mapping[str, float] | None = None) -> list[np.ndarray]:
        """Give the pose of each control's moving part: by default, as it was found."""
        travels = travels or self.travels(self.circuit().values)
        return [control.pose(travels[name]) for name, control in self.controls.items()]

    @cached_property
    def models(self) -> list[Panel]:
        return [control.model() for control in self.controls.values()]

    def parts(self, but: Sequence[str] = ()) -> SceneBuilder:
        """Put the controls' moving parts together, as they were found."""
        parts = SceneBuilder()
        for name, model, pose in zip(self.controls, self.models, self.poses(), strict=True):
            if name not in but:
                parts.pose(model, pose)
        return parts

    def is_clear(self, at_m: Sequence[float], radius_m: float) -> bool:
        """Say whether a round patch of the front covers no control and no photograph."""
        if photo := self.photo:
            gaps_m = np.abs(np.subtract(at_m, photo.place_m)) - np.divide(photo.size_m, 2)
            if gaps_m.max() < radius_m:
                return False
        places_m = (control.drawn.place_m for control in self.controls.values())
        return min(math.dist(at_m, place_m) for place_m in places_m) > radius_m + CONTROL_ROOM_M


def _usual_controls(
    settings: CabinetSettings, design: CabinetDesign, seed: Seed, needed: list[str]
) -> tuple[list[Switch], list[Fitting]]:
    rng, width_m, language = seed.stream("job"), design.width_m, design.language
    row_m, step_deg = rng.uniform(*KNOB_HEIGHT_M), rng.choice([45, 60, 90])
    torque_nm = rng.uniform(*USUAL_DETENT_NM)
    chosen = (
        settings.knob_height_m or row_m,
        settings.step_deg or step_deg,
        settings.torque_nm or torque_nm,
    )
    switches = draw_switches(width_m, *chosen, language, seed.stream("switches"), needed)
    return switches, draw_fittings(width_m, switches, language, seed.stream("fittings"))


def make_cabinet(
    settings: CabinetSettings, seed: Seed, ticket: Sequence[TicketStep], **size_m: float
) -> Cabinet:
    """Build the settings' cabinet, and put it into a state in which the ticket has work to do.

    A room file may fix its `width_m` and `depth_m`.
    """
    settings.check_job(ticket)
    door, wiring, given = settings.door, settings.wiring, settings.given_state
    design, named = draw_design(seed.stream("design")), [step.control for step in ticket]
    design = replace(design, **size_m)  # type: ignore[arg-type]
    if door:
        design = replace(design, width_m=door.width_m, language=settings.language or door.language)
        looks = seed.stream("switches")
        switches, fittings = own_controls(door, design.language, settings.torque_nm, looks)
        shell = build_own_cabinet(design, switches, fittings, door.photo, seed.stream("cabinet"))
    else:
        design = replace(design, language=settings.language or design.language)
        switches, fittings = _usual_controls(settings, design, seed, [*named, *given])
        shell = build_cabinet(design, switches, fittings, seed.stream("cabinet"))
        idle = (s for s in switches if s.drawn.role not in (*named, TARGET_ROLE))
        given = {s.drawn.role: s.drawn.legends[s.start].lower() for s in idle} | given
    start = wiring.start(ticket, given, seed.stream("state"))
    switches = [
        replace(switch, start=switch.drawn.legends.index(start[switch.drawn.role].upper()))
        for switch in switches
    ]
    exact = WorkOrder(
        tuple(switch.drawn for switch in switches), tuple(f.drawn for f in fittings), tuple(ticket)
    )
    mistake = settings.drawing if ticket else "right"
    return Cabinet(
        design=design,
        shell=shell,
        switches=tuple(switches),
        fittings=tuple(fittings),
        rules=wiring.rules,
        start=start,
        stuck=wiring.stuck(settings.fault, start),
        exact=exact,
        order=as_drawn(exact, settings.drawing_error_m, mistake, seed.stream("drawing")),
        is_drawn_wrong=mistake != "right",
        photo=door.photo if door else None,
    )
