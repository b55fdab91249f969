"""The command that checks a card, a door or a room."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from typer import Argument, Option

import gridpatrol
from gridpatrol.cli.output import working


def check(
    card: Annotated[str, Argument(help="A model's or a robot's card, a room, or a name.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="By default runs/check-CARD.")] = None,
    picture: Annotated[
        Path | None, Option(metavar="FILE", help="A photo or a frame folder, in place of a render.")
    ] = None,
    scenario: Annotated[str | None, Option(help="Whose world and cameras to render.")] = None,
) -> None:
    """Check a card: show what a model receives and gives, what a robot can do, a door or a room."""
    from gridpatrol.api.check_arm import ArmCheck
    from gridpatrol.api.check_door import DoorCheck
    from gridpatrol.api.check_robot import RobotCheck
    from gridpatrol.api.check_room import RoomCheck
    from gridpatrol.report.check_sheet import box_table, class_table, tensor_table
    from gridpatrol.report.door_sheet import control_table, effect_table
    from gridpatrol.report.robot_tables import (
        joint_table,
        left_out_table,
        move_table,
        performance_table,
    )

    with working():
        found = gridpatrol.check(card, out, picture, scenario)
    if isinstance(found, RoomCheck):
        typer.echo(found)
        return
    if isinstance(found, ArmCheck):
        tables = joint_table(found.robot), left_out_table(found.left_out), move_table(found.moves)
        Console().print(*tables)
        verdict = "can reach" if found.can_reach else "cannot reach"
        ending = f"The arm {verdict} a knob to turn it. Look at {found.sheet}."
        typer.echo("\n".join([*found.notes, ending]))
        raise typer.Exit(0 if found.can_reach else 1)
    if isinstance(found, RobotCheck):
        Console().print(left_out_table(found.left_out), performance_table(found.figures))
        typer.echo("\n".join([*found.notes, "The aircraft can fly."]))
        return
    if isinstance(found, DoorCheck):
        Console().print(control_table(found.door, found.found), effect_table(found.effects))
        typer.echo("\n".join([*found.notes, f"The door can be built. Look at {found.sheet}."]))
        return
    settings = found.card.settings
    Console().print(tensor_table(settings.inputs, found.tensors))
    for name, shape in found.output_shapes.items():
        typer.echo(f"Output {name}: {list(shape)}, read as {settings.output}")
    Console().print(class_table(settings.own_names, settings.mapped_names, found.own_mask))
    if found.boxes is not None:
        Console().print(box_table(found.boxes))
    lacking = found.card.not_predicted(found.classes.names)
    can_steer = len(lacking) < len(found.classes.names) - 1
    if lacking and can_steer:
        typer.echo(f"Not predicted by this model: {', '.join(lacking)}.")
    if found.scores and can_steer:
        typer.echo(f"MIoU on this one view: {found.scores['miou'] or 0:.2f}")
    typer.echo(f"The card fits the model. Look at {found.sheet}; the tensors are beside it.")
