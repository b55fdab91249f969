"""What a check of a robot's card found, as the terminal shows it."""

from collections.abc import Mapping

import numpy as np
from rich.table import Table

from gridpatrol.report.score_tables import new_table

_ROWS = {
    "Thrust to weight": "{thrust_to_weight:.2f}",
    "Radius": "{radius_m:.2f} m",
    "Top speed": "{top_speed_mps:.1f} m/s",
    "Braking": "{braking_mps2:.1f} m/s2",
    "Response time": "{response_s:.2f} s",
    "Hover time": "{hover_time_min:.1f} min at {hover_power_w:.0f} W",
    "Longest flight": "{longest_flight_min:.1f} min at {longest_flight_at_mps:.1f} m/s",
    "Range": "{range_km:.1f} km at {range_at_mps:.1f} m/s",
}


def performance_table(figures: Mapping[str, float]) -> Table:
    table = new_table("in still air", "")
    for name, text in _ROWS.items():
        table.add_row(name, text.format_map(figures))
    return table


def left_out_table(values: Mapping[str, object]) -> Table:
    table = new_table("not in the card", "taken as")
    for key, value in values.items():
        table.add_row(key, ", ".join(f"{number:.4g}" for number in np.ravel(np.array(value))))
    return table
