"""Checks the boards that an experiment names against what it needs of them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from looprig.boards.link.discovery import ports_of
from looprig.boards.link.identify import identify
from looprig.boards.link.transport import open_port
from looprig.errors import InputError, choices
from looprig.experiment.experiment import Experiment
from looprig.experiment.schema import ExperimentFile, OutputTable
from looprig.experiment.seats import BoardSeat
from looprig.wire.description import Description

_MARKER_US = 5000  # a recorder that samples at 250 Hz or more cannot miss it


@contextmanager
def about_board(experiment: Experiment, board: str) -> Iterator[None]:
    """Adds the file and the place to an error."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{experiment.origin}: boards.{board}: {error}") from None


def check_ports(experiment: Experiment) -> None:
    """A board that is named by its id alone may still be plugged in later."""
    for table in experiment.file.all_outputs:
        if _is_named_as_valve(experiment.file, table):
            with about_board(experiment, table.board):
                _check_cap(experiment.file, table)
    owners: dict[str, str] = {}
    for name, board in experiment.file.boards.items():
        with about_board(experiment, name):
            if port := _port_of(board.port, board.id):
                open_port(port).close()
                if (owner := owners.setdefault(os.path.realpath(port), name)) != name:
                    raise InputError(f"boards.{owner} is the same board; list each board once")


def check_rig(experiment: Experiment) -> dict[str, Description]:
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
            check_fit(experiment, name, description)
        descriptions[name] = description
    return descriptions


def check_fit(experiment: Experiment, board: str, description: Description) -> None:
    for number, seat in experiment.people.items():
        if not isinstance(seat, BoardSeat) or seat.board != board:
            continue
        if missing := [name for name in seat.inputs if name not in description.inputs]:
            has = ", ".join(description.inputs) or "no buttons"
            raise InputError(f"seat {number} needs {missing[0]}, but the board has {has}")
        if not seat.inputs and not description.stick_hz:
            raise InputError(f"seat {number} needs a stick, and the board has none")
    file = experiment.file
    for input in (sensor.input for sensor in file.sensors if sensor.board == board):
        if input not in description.inputs:
            raise InputError(f"the board has no {input}; deploy a profile with [inputs.{input}]")
    for table in file.all_outputs:
        if table.board == board:
            pulse_width_us(description, table.output, table.width_ms)
            if _is_named_as_valve(file, table) or description.valve_calibration(table.output):
                _check_cap(file, table)
                _check_drop(table, "outputs" if table in file.outputs else "reward", description)


def _is_named_as_valve(file: ExperimentFile, table: OutputTable) -> bool:
    """By its own name, or by a volume that the file gives it anywhere."""
    alike = (it for it in file.all_outputs if (it.board, it.output) == (table.board, table.output))
    return "valve" in table.output.casefold() or any(it.drop_ml for it in alike)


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


def pulse_width_us(description: Description, output: str, width_ms: float | None) -> int:
    """Without a width, a valve opens for as long as it was calibrated with."""
    if (index := description.output_index(output)) is None:
        names = [limits.name for limits in description.outputs]
        cure = choices(output, names) if names else "deploy a profile with outputs"
        raise InputError(f"the board has no output {output!r}; {cure}")
    longest_us, valve = description.outputs[index].longest_us, description.valve_calibration(output)
    if width_ms is None:
        return min(valve.width_us if valve else _MARKER_US, longest_us)
    if (width_us := round(width_ms * 1000)) > longest_us:
        raise InputError(f"the board allows {output} {longest_us / 1000:g} ms; shorten the pulse")
    return width_us


def _port_of(port: str | None, board_id: str | None) -> str | None:
    return next(iter(ports_of(board_id)), port) if board_id else port
