"""Which kind of cabinet stands where, and which of them a work order may name."""

from collections.abc import Sequence
from typing import NamedTuple

from gridpatrol.config.seeds import Seed
from gridpatrol.errors import InputError
from gridpatrol.interfaces.door import TicketStep
from gridpatrol.sim.worlds.cabinet.assembly import Cabinet, make_cabinet
from gridpatrol.sim.worlds.cabinet.cabinet import DOOR_M
from gridpatrol.sim.worlds.cabinet.settings import CabinetSettings
from gridpatrol.sim.worlds.room.layout import Layout, draw_layout, read_layout
from gridpatrol.sim.worlds.room.room_file import CabinetRow, RoomFile
from gridpatrol.sim.worlds.room.settings import RoomWorldSettings

Ticket = Sequence[TicketStep]
USUAL_WIDTH_M = 0.8
_OF_GENERATED_DOORS = "knob_height_m", "step_deg"
_OF_THE_JOB = "fault", "state", "already_remote"


def _without(settings: RoomWorldSettings, keys: Sequence[str]) -> RoomWorldSettings:
    return settings.model_copy(update={k: CabinetSettings.model_fields[k].default for k in keys})


class Kind(NamedTuple):
    """What the cabinets of one row are built from."""

    settings: RoomWorldSettings  # with the row's own door
    size_m: dict[str, float]

    def misfit(self, ticket: Ticket) -> InputError | None:
        """Say why the ticket, or the scenario's fault or state, is not for this kind."""
        try:
            self.settings.check_job(ticket)
        except InputError as error:
            return error
        return None

    def build(self, seed: Seed, ticket: Ticket) -> Cabinet:
        """Build one, ready for the ticket if that suits it."""
        settings = _without(self.settings, _OF_THE_JOB) if self.misfit(()) else self.settings
        return make_cabinet(settings, seed, () if self.misfit(ticket) else ticket, **self.size_m)


def _kind_of(settings: RoomWorldSettings, room: RoomFile, row: CabinetRow) -> Kind:
    if row.door:
        settings = _without(settings, _OF_GENERATED_DOORS).model_copy(update={"door": row.door})
    width_m = settings.door.width_m if settings.door else row.width_m or USUAL_WIDTH_M
    if settings.door and row.width_m not in (None, width_m):
        raise InputError(
            f'{room.source}: "{row.all_names[0]}" is {row.width_m:g} m wide, and its door file, '
            f"{settings.door.source}, says {width_m:g}."
        )
    return Kind(settings, {"width_m": width_m, "depth_m": row.depth_m - DOOR_M})


def users_room(settings: RoomWorldSettings, room: RoomFile) -> tuple[Layout, list[Kind]]:
    """Lay out a room file, and give the kind of each of its cabinets."""
    kinds = [_kind_of(settings, room, row) for row in room.cabinets]
    layout = read_layout(room, [kind.size_m["width_m"] for kind in kinds])
    return layout, [k for k, row in zip(kinds, room.cabinets, strict=True) for _ in row.all_names]


def orderable_kinds(settings: RoomWorldSettings, ticket: Ticket) -> dict[str, Kind]:
    """Give the cabinets that may be ordered, by name. Refuse a job that none of them suits.

    All those of a generated room are of one kind, which is given with no name.
    """
    kinds = {"": Kind(settings, {})}
    if room := settings.room:
        layout, every = users_room(settings, room)
        kinds = {layout.names[index]: every[index] for index in layout.reachable}
        if settings.cabinet and settings.cabinet not in kinds:
            raise InputError(
                f'the job is impossible: the base cannot reach "{settings.cabinet}". '
                f'"gridpatrol check {room.source}" shows where it can go.'
            )
        kinds = {name: kind for name, kind in kinds.items() if settings.cabinet in (None, name)}
    suited = {name: kind for name, kind in kinds.items() if not kind.misfit(ticket)}
    if not suited:
        name, kind = next(iter(kinds.items()))
        where = f'no cabinet that may be ordered suits the job. At "{name}", ' if name else ""
        raise InputError(f"{where}{kind.misfit(ticket)}")
    return suited


def place_cabinets(
    settings: RoomWorldSettings, seed: Seed, ticket: Ticket
) -> tuple[Layout, list[Cabinet]]:
    """Give the layout and its cabinets. Those of one door and one size are the same object."""
    if not settings.room:
        cabinet = Kind(settings, {}).build(seed, ticket)
        layout = draw_layout(settings.cabinets_in_row, cabinet.design.width_m, seed.stream("plan"))
        return layout, [cabinet] * len(layout.names)
    layout, kinds = users_room(settings, settings.room)
    keys = [(k.settings.door and k.settings.door.source, *k.size_m.values()) for k in kinds]
    built = {
        key: kind.build(seed, ticket) for key, kind in dict(zip(keys, kinds, strict=True)).items()
    }
    return layout, [built[key] for key in keys]
