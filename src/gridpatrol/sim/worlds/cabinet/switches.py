"""A door's look-alike rotary switches: their plates and their handles."""

import math
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from gridpatrol.geometry.transforms import pose_of, yaw_matrix
from gridpatrol.interfaces.classes import Indoor
from gridpatrol.interfaces.door import DrawnKnob
from gridpatrol.sim.materials import Material
from gridpatrol.sim.shapes import prism
from gridpatrol.sim.worlds.cabinet import printing
from gridpatrol.sim.worlds.cabinet.panel import CHROME, Panel, plastic, printed
from gridpatrol.sim.worlds.colours import varied

PLATE_M = 0.004  # how far a plate's face stands off the door
USUAL_LENGTH_M = 0.034, 0.047
MAX_BOSS_M = 0.021
_HANDLE_COLOURS = [(0.02, 0.02, 0.022)] * 6 + [
    (0.06, 0.06, 0.065),
    (0.4, 0.03, 0.025),
    (0.2, 0.21, 0.22),
    (0.03, 0.06, 0.2),
]
_FACE_COLOURS = [
    (205, 205, 210),
    (185, 185, 190),
    (232, 232, 228),
    (200, 198, 190),
    (235, 210, 60),
    (85, 85, 90),
]
_FRAME_COLOURS = [(0.02, 0.02, 0.025), (0.02, 0.02, 0.025), (0.5, 0.46, 0.36), (0.35, 0.36, 0.37)]


@dataclass(frozen=True)
class Handle:
    """A grip on a round boss. At an angle of zero it points up."""

    outline_m: np.ndarray
    height_m: float  # above the plate
    boss_radius_m: float
    boss_height_m: float
    material: Material
    has_screw: bool

    @property
    def width_m(self) -> float:
        return float(np.ptp(self.outline_m[:, 0]))

    @property
    def length_m(self) -> float:
        return float(np.ptp(self.outline_m[:, 1]))

    def model(self) -> Panel:
        """In its own axes, whose origin is on the plate's face."""
        model = Panel()
        radius_m = self.boss_radius_m
        boss_m = self.boss_height_m
        top_m = self.height_m
        rim = [(0, radius_m), (0.7 * boss_m, radius_m), (boss_m, 0.88 * radius_m), (boss_m, 0)]
        with model.one_part():
            model.round((0, 0), rim, self.material, 24)
            model.add(prism(self.outline_m, 0.001, top_m, 0.0012), self.material)
            mark_m = 0.68 * self.outline_m[:, 1].max()
            mark = replace(self.material, albedo=(0.75, 0.75, 0.72))
            model.slab(
                (0, mark_m),
                (0.22 * self.width_m, 0.4 * mark_m),
                top_m + 0.0002,
                mark,
                top_m - 0.001,
            )
            if self.has_screw:
                head = [(top_m, 0.26 * self.width_m), (top_m + 0.0004, 0)]
                model.round(
                    (0, 0), head, replace(CHROME, label=Indoor.KNOB, albedo=(0.1, 0.1, 0.1)), 8
                )
        return model


@dataclass(frozen=True)
class Switch:
    drawn: DrawnKnob  # as an exact drawing has it
    handle: Handle
    start: int  # the position that it is found in
    torque_nm: float  # the peak between two detents, or the spring's at a position
    label: str
    printed: tuple[str, ...]  # at each position

    @property
    def radius_m(self) -> float:
        """The radius of the space that its handle sweeps."""
        return float(np.linalg.norm(self.handle.outline_m, axis=1).max())

    @property
    def height_m(self) -> float:
        return self.handle.height_m

    def model(self) -> Panel:
        return self.handle.model()

    def travel_of(self, value: str) -> float:
        return self.drawn.angle_of(value)

    def pose(self, angle_rad: float) -> np.ndarray:
        """Its handle's, in the door's axes."""
        return pose_of(yaw_matrix(angle_rad), (*self.drawn.place_m, PLATE_M))

    @property
    def start_rad(self) -> float:
        return self.drawn.positions_rad[self.start]


def draw_handle(rng: np.random.Generator, length_m: float | None = None) -> Handle:
    """A plain bar, a pointer with a long tail, or a pair of wings. A long one is also thicker."""
    style, usual_m, half_m = (
        rng.integers(3),
        rng.uniform(*USUAL_LENGTH_M),
        rng.uniform(0.004, 0.007),
    )
    length_m = length_m or usual_m
    half_m += 0.06 * max(length_m - USUAL_LENGTH_M[1], 0)
    nose_m = length_m * (0.5, rng.uniform(0.3, 0.4), 0.5)[style]
    tip, heel = (
        (rng.uniform(0.5, 1), 0.95),
        (rng.uniform(0.6, 1), rng.uniform(0.8, 1)),
        (0.35, 0.45),
    )[style]
    tail_m = length_m - nose_m
    flat_m = min(0.0095, 0.95 * nose_m)  # the sides run parallel where a finger pad lies
    right = np.array(
        [
            (0.999 * heel * half_m, -tail_m),
            (half_m, -flat_m),
            (half_m, flat_m),
            (0.999 * tip * half_m, nose_m),
        ]
    )
    boss_m = nose_m * rng.uniform(0.9, 1.1) if style == 1 else rng.uniform(0.009, 0.33 * length_m)
    colour = varied(_HANDLE_COLOURS, rng)
    return Handle(
        outline_m=np.concatenate([right, right[::-1] * (-1, 1)]),
        height_m=rng.uniform(0.02, 0.03),
        boss_radius_m=min(max(boss_m, half_m + 0.004), MAX_BOSS_M),
        boss_height_m=rng.uniform(0.003, 0.007),
        material=Material(Indoor.KNOB, colour, gloss=0.04, shininess=rng.uniform(8, 90)),
        has_screw=rng.random() < 0.6,
    )


def add_plates(
    panel: Panel, switches: list[Switch], paper: np.ndarray, rng: np.random.Generator
) -> None:
    usual_m, frame = rng.choice([0.048, 0.048, 0.064]), plastic(varied(_FRAME_COLOURS, rng))
    face = np.array(
        _FACE_COLOURS[rng.choice(6, p=(0.3, 0.25, 0.2, 0.15, 0.05, 0.05))]
    ) + rng.normal(0, 4, 3)
    rim_m = rng.uniform(0.002, 0.012)
    header_m = rng.choice([0, 0, 0.014])
    gloss = rng.uniform(0.04, 0.2)
    pairs = combinations((switch.drawn.place_m for switch in switches), 2)
    usual_m = min([usual_m, *(math.dist(*pair) - rim_m - 0.002 for pair in pairs)])
    for switch in switches:
        (x, y), drawn = switch.drawn.place_m, switch.drawn
        side_m = max(usual_m, drawn.size_m + 0.001)
        legends = list(zip(drawn.positions_rad, switch.printed, strict=True))
        picture = printing.switch_face(face, legends, drawn.rest_rad is not None, rng)
        frame_m = side_m + rim_m, side_m + rim_m + header_m
        panel.slab((x, y + header_m / 2), frame_m, PLATE_M - 0.0005, frame)
        plate = replace(printed(picture), gloss=gloss, shininess=30)
        panel.slab((x, y), (side_m - 0.002, side_m - 0.002), PLATE_M, plate, 0.002)
        if switch.label:
            strip = printed(printing.label(rng, paper, switch.label))
            panel.slab((x, y - side_m / 2 - 0.024), (0.054, 0.018), 0.0015, strip)
