"""Checks the boards that an experiment names against what it needs of them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from looprig.boards.link.discovery import ports_of
from looprig.boards.link.identify import identify
from looprig.boards.link.transport import open_port
from looprig.boards.settings import pulse_width_us, setting_for
from looprig.engine.rig import Drive
from looprig.errors import InputError, choices
from looprig.experiment.experiment import Experiment
from looprig.experiment.places.seats import BoardSeat
from looprig.experiment.places.wiring import wired_names
from looprig.experiment.schema.file import ExperimentFile
from looprig.experiment.schema.rig import OutputTable
from looprig.wire.description import Description


@contextmanager
def about_board(experiment: Experiment, board: str) -> Iterator[None]:
    """Adds the file and the place to an error."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{experiment.origin}: boards.{board}: {error}") from None


def check_ports(experiment: Experiment) -> None:
    """A board that is named by its id alone may still be plugged in later."""
    for name in wired_names(experiment.file, experiment.paradigm):
        if name not in experiment.file.wiring:
            cure = f'add {name} = "BOARD.NAME" to [wiring], or {name} = false to go without it'
            raise InputError(f"{experiment.origin}: {name} is not wired; {cure}")
    for table in experiment.all_outputs:
        if _is_named_as_valve(experiment, table):
            with about_board(experiment, table.board):
                _check_cap(experiment.file, table)
    owners: dict[str, str] = {}
    for name, board in experiment.file.boards.items():
        with about_board(experiment, name):
            if port := _port_of(board.port, board.id):
                open_port(port).close()
                if (owner := owners.setdefault(os.path.realpath(port), name)) != name:
                    raise InputError(f"boards.{owner} is the same board; list each board once")


def check_rig(experiment: Experiment, drives: Sequence[Drive] = ()) -> dict[str, Description]:
    """`drives` are what the task is known to ask of its outputs."""
    check_ports(experiment)
    descriptions: dict[str, Description] = {}
    for name, board in experiment.file.boards.items():
        with about_board(experiment, name):
            if not (port := _port_of(board.port, board.id)):
                raise InputError(f"no board with the id {board.id} is plugged in")
            if not (description := identify(port)):
                raise InputError(f"nothing answers on {port}; deploy the firmware to the board")
            if board.id and board.id.lower() != description.id.lower():
                raise InputError(f"the board on {port} has the id {description.id}; correct the id")
            check_fit(experiment, name, description, drives)
        descriptions[name] = description
    return descriptions


def check_fit(
    experiment: Experiment, board: str, description: Description, drives: Sequence[Drive]
) -> None:
    """Raises InputError if the board lacks something that the experiment needs of it."""
    for number, seat in experiment.people.items():
        if not isinstance(seat, BoardSeat) or seat.board != board:
            continue
        if missing := [name for name in seat.inputs if name not in description.inputs]:
            has = ", ".join(description.inputs) or "no buttons"
            raise InputError(f"seat {number} needs {missing[0]}, but the board has {has}")
        if experiment.paradigm.task.stick and not (seat.inputs or description.stick_hz):
            raise InputError(f"seat {number} needs a stick, and the board has none")
    file = experiment.file
    for input in (sensor.input for sensor in file.sensors if sensor.board == board):
        if input not in description.inputs:
            raise InputError(f"the board has no {input}; deploy a profile with [inputs.{input}]")
    _check_wired_inputs(experiment, board, description)
    for place, table in _outputs_by_place(experiment):
        if table.board == board:
            pulse_width_us(description, table.output, table.width_ms)
            is_known = description.has_valve(table.output) or description.valve_calibration(
                table.output
            )
            if is_known or _is_named_as_valve(experiment, table):
                _check_cap(file, table)
                _check_drop(table, place, description)
    if (codes := file.event_codes) and codes.board == board:
        setting_for(
            description, codes.as_output, Drive("code", codes.pin, 0, max(codes.events.values()))
        )
    for drive in drives:
        if (table := experiment.task_outputs.get(drive.output)) and table.board == board:
            check_reflex(experiment, drive)
            if drive.action != "disarm":
                setting_for(description, table, drive)


def check_reflex(experiment: Experiment, drive: Drive) -> None:
    """Raises InputError if it is of a reflex whose two ends are on different boards."""
    wires, reflex = experiment.file.wires, drive.reflex
    ends = (reflex.on, reflex.output) if reflex else ()
    if reflex and len({wires[end].board for end in ends if end in wires}) > 1:
        raise InputError(f"a reflex joins {reflex.on} to {reflex.output}; wire both to one board")


def _check_wired_inputs(experiment: Experiment, board: str, description: Description) -> None:
    task, channels = (
        experiment.paradigm.task,
        [channel.name for channel in description.all_channels],
    )
    seats = (seat for seat in experiment.people.values() if isinstance(seat, BoardSeat))
    buttons = {input for seat in seats if seat.board == board for input in seat.inputs}
    for name, wire in experiment.file.wires.items():
        if wire.board != board or name in task.outputs:
            continue
        kind, known = (
            ("channel", channels) if name in task.channels else ("input", description.inputs)
        )
        if wire.pin not in known:
            cure = choices(wire.pin, known) if known else f"deploy a profile with {kind}s"
            raise InputError(f"wiring.{name}: the board has no {kind} {wire.pin!r}; {cure}")
        if wire.pin in buttons:
            raise InputError(f"wiring.{name}: {wire.pin} is a seat's button; use another input")


def _outputs_by_place(experiment: Experiment) -> Iterator[tuple[str, OutputTable]]:
    file = experiment.file
    yield from (
        ("outputs" if output in file.outputs else "reward", output) for output in file.all_outputs
    )
    yield from ((f"wiring.{name}", table) for name, table in experiment.task_outputs.items())


def _is_named_as_valve(experiment: Experiment, table: OutputTable) -> bool:
    """By its own name, or by a volume that the file gives it anywhere."""
    place = table.board, table.output
    alike = (output for output in experiment.all_outputs if (output.board, output.output) == place)
    return "valve" in table.output.casefold() or any(table.drop_ml for table in alike)


def _check_cap(file: ExperimentFile, table: OutputTable) -> None:
    if file.reward is None:
        raise InputError(
            f"{table.output} is a valve, and a valve needs a cap; add [reward] with cap_ml, the "
            "most that a subject may have in a day"
        )


def _check_drop(table: OutputTable, place: str, description: Description) -> None:
    """The cap rests on the volume of a drop, so that must be known and agree with the weighing."""
    valve = description.valve_calibration(table.output)
    if valve is None:
        for key in (key for key in ("width_ms", "drop_ml") if getattr(table, key) is None):
            raise InputError(
                f"its {table.output} is not calibrated; do that, or give {place}.{key}, since a "
                "valve needs a cap"
            )
    elif valve.width_us != pulse_width_us(description, table.output, table.width_ms):
        raise InputError(
            f"its {table.output} was calibrated at {valve.width_us / 1000:g} ms; remove "
            f"{place}.width_ms, or calibrate it at that width"
        )
    elif table.drop_ml and not 0.995 <= table.drop_ml / valve.ml <= 1.05:  # 3 digits, or rounded up
        raise InputError(
            f"its {table.output} was calibrated at {valve.ml:.3g} ml a drop; "
            f"correct {place}.drop_ml"
        )


def _port_of(port: str | None, board_id: str | None) -> str | None:
    return next(iter(ports_of(board_id)), port) if board_id else port
