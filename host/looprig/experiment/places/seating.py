"""Makes seats of an experiment file's tables, checked against the task and the boards."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from looprig.agents.mimic import Timing
from looprig.agents.own_agent import Agent, rhythm_of
from looprig.agents.paced import Mind, PacedKind
from looprig.core.random import Random
from looprig.engine.task import Settings, Task, defines, takes_only_answers
from looprig.errors import InputError, choices
from looprig.experiment.own.own_code import is_own, load_own
from looprig.experiment.own.own_mind import OwnMind
from looprig.experiment.own.policy import POLICY, policy_kind
from looprig.experiment.paradigm import Paradigm
from looprig.experiment.places.seats import (
    AgentSeat,
    BoardSeat,
    GamepadSeat,
    HumanSeat,
    KeySeat,
    MouseSeat,
    PhoneSeat,
    RemoteSeat,
    Seat,
    StreamSeat,
)
from looprig.experiment.places.wiring import check_board_name
from looprig.experiment.schema.file import ExperimentFile
from looprig.experiment.schema.seats import SeatTable
from looprig.experiment.validation import PlaceError, validate

_KINDS = ("board", "key", "mouse", "gamepad", "phone", "lsl", "remote", "agent")
# The keys that only some kinds of seat may have.
_EXTRAS = {
    "button": ("board", "gamepad"),
    "channels": ("lsl",),
    "centre_cm": ("lsl",),
    "parameters": ("agent",),
    "count": ("agent", "phone", "remote"),
    "sham": ("agent",),
    "timing": ("agent",),
}
# The values of KeyboardEvent.code, which name a key by its place whatever the layout.
_KEYS = {
    name.lower(): name
    for name in (
        *(f"Key{letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
        *(f"{row}{digit}" for row in ("Digit", "Numpad") for digit in range(10)),
        *(f"F{number}" for number in range(1, 25)),
        *(f"Arrow{way}" for way in ("Up", "Down", "Left", "Right")),
        *(f"{key}{side}" for key in ("Shift", "Control", "Bracket") for side in ("Left", "Right")),
        *("Space", "Enter", "NumpadEnter", "Tab", "Backspace", "PageUp", "PageDown", "Home", "End"),
        *("Comma", "Period", "Slash", "Semicolon", "Quote", "Minus", "Equal", "Backslash"),
    )
}


def resolve_seats(
    file: ExperimentFile, paradigm: Paradigm, folder: Path | None
) -> tuple[Seat, ...]:
    """One seat for each place in the file. Raises PlaceError if they do not fit the task."""
    total, allowed = sum(table.count for table in file.seats), paradigm.task.seat_counts
    if total not in allowed:
        wanted = f"{allowed[0]} to {allowed[-1]}" if len(allowed) > 1 else f"exactly {allowed[0]}"
        cure = "add" if total < allowed[0] else "remove"
        raise PlaceError("seats", f"{file.task} needs {wanted} seats, not {total}; {cure} some")
    seats: list[Seat] = []
    owners: dict[str, str] = {}
    for index, table in enumerate(file.seats):
        place, kind = f"seats[{index}]", _kind_of(table, f"seats[{index}]")
        for _ in range(table.count):
            if table.agent is not None:
                seat = agent_seat(table.agent, table.parameters, place, paradigm, folder)
                sham = _sham(table, len(seats), place, file, paradigm.task)
                seats.append(replace(seat, sham=sham, timing=_timing(table, place, paradigm.task)))
            elif table.remote:
                seats.append(RemoteSeat(len(seats)))
            else:
                seats.append(_human_seat(table, kind, len(seats), place, file, paradigm.task))
            named = [f"the code {table.participant}"] if table.participant else []
            for claim in (*claims(seats[-1]), *named):
                if claim in owners:
                    raise PlaceError(place, f"{owners[claim]} already has {claim}; choose another")
                owners[claim] = place
    return tuple(seats)


def agent_seat(
    name: str, parameters: object, place: str, paradigm: Paradigm, folder: Path | None = None
) -> AgentSeat:
    """A seat for a task's own model, a policy or the user's agent, with its parameters checked."""
    if is_own(name) and folder is None:
        return AgentSeat(name, Settings(), None)
    if is_own(name) and folder:
        kind = _own_kind(name, folder, place, paradigm.task)
    else:
        known = {POLICY: policy_kind(paradigm.task), **paradigm.agents}
        if not (kind := known.get(name)):
            raise PlaceError(place, f"unknown agent {name!r}; {choices(name, known)}")
    return AgentSeat(name, validate(kind.parameters_type, parameters, f"{place}.parameters"), kind)


def claims(seat: Seat) -> Iterator[str]:
    """What no other seat may have as well."""
    match seat:
        case KeySeat():
            yield from (f"the key {key}" for key in seat.keys)
        case BoardSeat():
            yield from (f"{name} of board {seat.board}" for name in seat.inputs or ["the stick"])
        case GamepadSeat():
            yield from (
                f"button {button} of gamepad {seat.index}"
                for button in seat.buttons or ["the stick"]
            )
        case AgentSeat() if seat.sham:
            yield from claims(seat.sham)
        case MouseSeat() | StreamSeat():
            yield f"the {seat.source}"
        case _:
            pass


def _own_kind(name: str, folder: Path, place: str, task: type[Task[Any, Any]]) -> PacedKind:
    try:
        own, sources = load_own(name, folder)
    except InputError as error:
        raise PlaceError(f"{place}.agent", str(error)) from None
    if not (isinstance(own, type) and issubclass(own, Agent)):
        raise PlaceError(f"{place}.agent", f"{name} must be a subclass of looprig.Agent")
    try:
        rhythm = rhythm_of(own)
    except ValueError as error:
        raise PlaceError(f"{place}.agent", f"{name}: {error}") from None

    def minds(experiment: Any, seats: Mapping[int, Settings]) -> dict[int, Mind]:
        return {
            seat: OwnMind(own(seat, agent, Random(experiment.seed, "decisions", seat)), seat, task)
            for seat, agent in seats.items()
        }

    return PacedKind(own.Parameters, minds, lambda _parameters: rhythm, sources)


def _timing(table: SeatTable, place: str, task: type[Task[Any, Any]]) -> Timing | None:
    if table.timing is None:
        return None
    if not (task.buttons or defines(task, "on_answer")):
        raise PlaceError(f"{place}.timing", "is for presses and answers, and this task has none")
    return Timing(sorted(table.timing.first_s), sorted(table.timing.between_s))


def _kind_of(table: SeatTable, place: str) -> str:
    given = table.model_dump(exclude_defaults=True)
    kinds = [kind for kind in _KINDS if kind in given]
    if len(kinds) != 1:
        raise PlaceError(place, f"a seat needs exactly one of the keys {', '.join(_KINDS)}")
    for key, allowed in _EXTRAS.items():
        if key in given and kinds[0] not in allowed:
            raise PlaceError(f"{place}.{key}", f"is only for seats with {' or '.join(allowed)}")
    if table.participant and kinds[0] in ("agent", "remote") and not table.sham:
        raise PlaceError(f"{place}.participant", "is for a person's seat, or goes with a fit")
    if table.display and not table.has_person:
        raise PlaceError(f"{place}.display", "is for a person's seat")
    return kinds[0]


def _sham(
    table: SeatTable, number: int, place: str, file: ExperimentFile, task: type[Task[Any, Any]]
) -> HumanSeat | None:
    if table.sham is None:
        return None
    if (kind := _kind_of(table.sham, place := f"{place}.sham")) in ("agent", "remote"):
        raise PlaceError(place, "must be a person's controller, such as a board's button")
    return _human_seat(table.sham, kind, number, place, file, task)


def _human_seat(
    table: SeatTable,
    kind: str,
    number: int,
    place: str,
    file: ExperimentFile,
    task: type[Task[Any, Any]],
) -> HumanSeat:
    if kind == "phone":
        return PhoneSeat(number)
    if kind in ("mouse", "lsl"):
        if not (task.stick or (kind == "mouse" and takes_only_answers(task))):
            raise PlaceError(f"{place}.{kind}", f"{file.task} needs buttons; use a board or keys")
        return (
            StreamSeat(table.lsl, tuple(table.channels), tuple(table.centre_cm))
            if table.lsl
            else MouseSeat()
        )

    controls, buttons = task.controls(), table.button
    if kind == "gamepad" and not buttons:
        buttons = list(range(4 if takes_only_answers(task) else len(task.buttons)))
    field, given = ("key", table.key) if table.key else ("button", buttons)
    if takes_only_answers(task):
        if not 0 < len(given) <= len(controls):
            raise PlaceError(f"{place}.{field}", f"give 1 to {len(controls)}, to work the controls")
    elif len(given) != len(controls) and (given or not task.stick):
        wanted = f"{len(controls)} ({', '.join(controls)})" if controls else "a stick or the mouse"
        raise PlaceError(f"{place}.{field}", f"{len(given)} given, but {file.task} needs {wanted}")
    if table.gamepad is not None:
        return GamepadSeat(table.gamepad, tuple(buttons))
    if table.board is None:
        return KeySeat(tuple(_key_code(key, f"{place}.key") for key in table.key))
    check_board_name(file, table.board, place)
    return BoardSeat(table.board, tuple(f"button{number}" for number in buttons))


def _key_code(key: str, place: str) -> str:
    name = re.sub(r"^([a-z])$", r"key\1", re.sub(r"^(\d)$", r"digit\1", key.strip().lower()))
    if name not in _KEYS:
        raise PlaceError(place, f'unknown key {key!r}; use a name like "Space", "A" or "ArrowUp"')
    return _KEYS[name]
