"""Checks an experiment's boards, and what it wires to them, against each other and the task."""

from looprig.engine.stage import BREAK, REWARD, TIME_UP, TRIAL_END, TRIAL_START
from looprig.errors import choices
from looprig.experiment.paradigm import Paradigm
from looprig.experiment.schema import ExperimentFile
from looprig.experiment.validation import PlaceError


def check_wiring(file: ExperimentFile, paradigm: Paradigm) -> None:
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
    for place, table in tables.items():
        check_board_name(file, table.board, place)
    for place, table in {**tables, "photodiode": file.patch}.items():
        for event in table.on:
            if event not in events:
                raise PlaceError(
                    f"{place}.on", f"unknown event {event!r}; {choices(event, events)}"
                )


def check_board_name(file: ExperimentFile, board: str, place: str) -> None:
    if board not in file.boards:
        cure = choices(board, file.boards) if file.boards else "add it"
        raise PlaceError(f"{place}.board", f"there is no [boards.{board}]; {cure}")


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
