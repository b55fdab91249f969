"""The README's table, from runs that other tables give in full."""

from figures.drone import FIELD, PATROL
from figures.figure import Data, Table
from figures.indoor import TICKETS
from figures.rows import MIOU, SAFETY, SUCCESS, cells_table

LABELS = {
    "field": ["Inspecting a tower of any shape, on any land, in any light and wind (`field`)"],
    "patrol": ["Patrolling three towers on one battery, by day"],
    "tickets": [
        "Carrying out a four-step ticket on a sound cabinet",
        "Stopping that ticket in time on a faulty cabinet",
    ],
}


def _draw(data: Data) -> str:
    cells = (
        cell | {"label": label}
        for name, found in data.items()
        for label, cell in zip(LABELS[name], found, strict=False)
    )
    columns = {"Episodes": SUCCESS["Episodes"], "Success (95% interval)": SUCCESS["Success"]}
    return cells_table(cells, columns | SAFETY | MIOU)


TABLES = (Table("headline", (FIELD, PATROL, TICKETS), _draw),)
