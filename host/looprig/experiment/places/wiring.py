"""Checks an experiment's boards, and what it wires to them, against each other and the task."""

from looprig.engine.stage import BREAK, REWARD, TIME_UP, TRIAL_END, TRIAL_START
from looprig.errors import choices
from looprig.experiment.paradigm import Paradigm
from looprig.experiment.schema.file import ExperimentFile
from looprig.experiment.schema.rig import WireTable
from looprig.experiment.validation import PlaceError


def wired_names(file: ExperimentFile, paradigm: Paradigm) -> list[str]:
    """All that [wiring] is for: the task's names, and the signal that starts the session."""
    task, start = paradigm.task, file.session.start_on
    names = *task.signals, *task.channels, *task.outputs, *([start] if start else [])
    return list(dict.fromkeys(names))


def with_usual_wires(file: ExperimentFile, paradigm: Paradigm) -> ExperimentFile:
    """With only one board, a name that [wiring] lacks is that board's name too."""
    if len(file.boards) != 1:
        return file
    (board,) = file.boards
    usual = {name: WireTable(to=f"{board}.{name}") for name in wired_names(file, paradigm)}
    return file.model_copy(update={"wiring": usual | file.wiring}) if usual else file


def check_wiring(file: ExperimentFile, paradigm: Paradigm) -> None:
    """Raises PlaceError for the first board, output or wire that cannot work."""
    _check_boards(file)
    tables = {f"outputs[{index}]": table for index, table in enumerate(file.outputs)}
    for place, table in tables.items():
        if bool(table.on) == bool(table.every_s):
            raise PlaceError(place, "an output needs exactly one of the keys on and every_s")
        if table.every_s and table.every_s[0] > table.every_s[1]:
            raise PlaceError(f"{place}.every_s", "give the shortest interval first")

    _check_reward(file, paradigm)
    events = (TRIAL_START, TRIAL_END, BREAK, TIME_UP, *paradigm.task.events)
    _check_sensors(file)
    _check_wires(file, paradigm)
    for place, table in tables.items():
        check_board_name(file, table.board, place)
    named = {
        f"{place}.on": table.on for place, table in {**tables, "photodiode": file.patch}.items()
    }
    if codes := file.event_codes:
        check_board_name(file, codes.board, "event_codes")
        named["event_codes.events"] = list(codes.events)
    for place, names in named.items():
        for event in (name for name in names if name not in events):
            raise PlaceError(place, f"unknown event {event!r}; {choices(event, events)}")


def check_board_name(file: ExperimentFile, board: str, place: str) -> None:
    """Raises PlaceError unless the file has this board."""
    if board not in file.boards:
        cure = choices(board, file.boards) if file.boards else "add it"
        raise PlaceError(f"{place}.board", f"there is no [boards.{board}]; {cure}")


def _check_wires(file: ExperimentFile, paradigm: Paradigm) -> None:
    known, task, owners = wired_names(file, paradigm), paradigm.task, dict[str, str]()
    for name in file.wiring.keys() - set(known):
        cure = choices(name, known) if known else "remove it"
        raise PlaceError(
            f"wiring.{name}", f"{file.task} has no such signal, channel or output; {cure}"
        )
    for name, wire in file.wires.items():
        if wire.board not in file.boards:
            cure = choices(wire.board, file.boards) if file.boards else "add it"
            raise PlaceError(f"wiring.{name}", f"there is no [boards.{wire.board}]; {cure}")
        if owners.setdefault(wire.to, name) != name:
            raise PlaceError(f"wiring.{name}", f"{wire.to} is {owners[wire.to]} already")
        if name not in task.outputs and (wire.width_ms or wire.drop_ml):
            raise PlaceError(f"wiring.{name}", "width_ms and drop_ml are only for outputs")
    start = file.session.start_on
    if start and (start in (*task.channels, *task.outputs) or file.wiring.get(start, True) is None):
        raise PlaceError("session.start_on", f"{start} must be a digital input that is wired")


def _check_sensors(file: ExperimentFile) -> None:
    if file.photodiode and not any(sensor.input == "photodiode" for sensor in file.sensors):
        raise PlaceError("photodiode.board", "is missing; add it")
    taken: set[tuple[str, str]] = set()
    for input, board, seat in file.sensors:
        place = input if seat is None else f"seat {seat}: display.{input}"
        check_board_name(file, board, place)
        if (input, board) in taken:
            raise PlaceError(place, f"the {input} of {board} is at another display already")
        taken.add((input, board))


def _check_reward(file: ExperimentFile, paradigm: Paradigm) -> None:
    if (reward := file.reward) is None:
        return
    if reward.board is None:
        if reward.drop_ml or reward.width_ms:
            raise PlaceError("reward.board", "is missing; add it")
        return
    check_board_name(file, reward.board, "reward")
    if REWARD not in paradigm.task.events:
        cure = "keep only cap_ml here, and put the valve under [[outputs]]"
        raise PlaceError("reward", f"{file.task} earns no drops; {cure}")
    if reward.drop_ml is None:
        raise PlaceError("reward.drop_ml", "is missing; add it")
    for index, table in enumerate(file.outputs):
        if (table.board, table.output) == (reward.board, reward.output):
            raise PlaceError(
                f"outputs[{index}]",
                "a valve needs a cap, and this one has it in [reward]; name it once",
            )


def _check_boards(file: ExperimentFile) -> None:
    owners: dict[str, str] = {}
    for name, board in file.boards.items():
        place = f"boards.{name}"
        if board.port is None and board.id is None:
            raise PlaceError(place, 'say where it is, with port = "..." or id = "..."')
        for claim in filter(None, (board.port, board.id)):
            if claim in owners:
                raise PlaceError(place, f"{owners[claim]} is {claim} too; list each board once")
            owners[claim] = place
