"""Reads from a session what the console shows of its commands, its seats and its sources."""

import sys
from collections.abc import Iterable, Iterator

from looprig.experiment.places.seats import BoardSeat, KeySeat, Seat
from looprig.live.component import Health
from looprig.live.devices.board import Board
from looprig.live.web.console_messages import HealthRow, Question, RigRow, SeatRow
from looprig.session.advice import cure_for
from looprig.session.commands import is_final, question_for_the_operator, refusal
from looprig.session.facts import CommandGiven
from looprig.session.machine import Session
from looprig.session.phases import RULES, Command, Phase
from looprig.session.sources import Source

_MAIN_BUTTONS = (
    *(Command.START, Command.RESUME, Command.PAUSE, Command.DEBRIEF, Command.CLOSE),
    *(Command.REWARD, Command.FLUSH, Command.END),
)
_STEADY_BUTTONS = (Command.NEXT, Command.SKIP)
"""These stay in their place through a phase, also while they would be refused."""
_SEAT_BUTTONS = (Command.HAND_OVER, Command.HAND_BACK, Command.UNBIND, Command.WITHDRAW)


def main_buttons(session: Session) -> list[Command]:
    """In the lobby, Resume would only be another word for Start."""
    buttons = [command for command in _MAIN_BUTTONS if _is_possible(session, command)]
    buttons += (command for command in _STEADY_BUTTONS if command in RULES[session.phase].allows)
    return [
        command for command in buttons if (command, session.phase) != (Command.RESUME, Phase.LOBBY)
    ]


def question_of(session: Session) -> Question | None:
    """The one for which answers can be entered."""
    item = question_for_the_operator(session)
    return item and Question(item.text, list(item.options))


def seat_row(session: Session, seat: int, is_code_saved: bool, has_spares: bool) -> SeatRow:
    """One row of the table of seats."""
    memory, question = session.memory, question_for_the_operator(session)
    player, controller = session.seating.player(seat), memory.controllers.get(seat)
    holder = session.holders.get(seat)
    has_stand_in = seat in memory.handed or bool(holder and holder.source != player.source)
    name = _name_of(player)
    if controller and controller != player:
        name += f" for sham {_name_of(controller)}"

    commands = [command for command in _SEAT_BUTTONS if _is_possible(session, command, seat)]
    if controller and has_spares and Command.BIND in RULES[session.phase].allows:
        commands.append(Command.BIND)
    if controller and question and not is_final(session, question, seat):
        commands.append(Command.ANSWER)
    answer = memory.answers.get((question.key, seat), "") if question else ""

    absent = [s for s in session.seating.sources_of(seat) if s not in session.attendance.present]
    if has_stand_in and session.end is None:
        mood, state = "well", "an agent stands in"
    elif absent:
        mood = "unwell" if absent[0] in session.needed() else "waiting"
        state = _trouble_of(session, absent[0])
    elif controller and session.form and (page := session.form.next_page(seat)):
        mood, state = "waiting", f"on page {page} of {len(session.form.pages)}"
    elif session.phase is Phase.LOBBY and controller:
        is_ready = seat in session.lobby.ready
        mood, state = ("well", "ready") if is_ready else ("waiting", "has not pressed")
    else:
        mood, state = "well", "connected"
    if seat in memory.withdrawn:
        answer, state = "", f"{state}; has withdrawn consent"

    code = memory.codes.get(seat, "")
    return SeatRow(
        name, bool(controller), has_stand_in, state, mood, code, is_code_saved, answer, commands
    )


def health_rows(session: Session, reported: Iterable[Health]) -> list[HealthRow]:
    """A row for all that is needed, and for all that the components report. Warnings come first."""
    details = [HealthRow(health.name, health.text, health.cure, None) for health in reported]
    rows: list[HealthRow] = []
    for source in session.needed():
        name, is_excused = str(source), source in session.memory.excused
        if source not in session.attendance.present:
            details = [row for row in details if row.name != name]
            text = _trouble_of(session, source)
            if session.seating.may_be_absent(source):
                text += "; the session goes on without it"
            command = Command.AWAIT if is_excused else Command.EXCUSE
            is_of_use = is_excused or not session.seating.may_be_absent(source)
            rows.append(HealthRow(name, text, cure_for(source), command if is_of_use else None))
        elif is_excused:
            details = [row for row in details if row.name != name]
            rows.append(HealthRow(name, "it is connected, but not waited for", "", Command.AWAIT))
        elif all(row.name != name for row in details):
            rows.append(HealthRow(name, "it is connected", "", None))
    return sorted([*rows, *details], key=lambda row: not row.cure)


def rig_rows(session: Session, board: Board) -> Iterator[RigRow]:
    """Its inputs and channels, and then its outputs, which can be tried while the task waits."""
    for trace in board.traces():
        yield RigRow(board.name, trace.name, board.names.get(trace.name, ""), trace)
    description = board.sender.description if board.is_present else None
    for output in description.outputs if description else ():
        trial = CommandGiven(0, Command.TRY, None, f"{board.name}.{output.name}")
        role = board.names.get(output.name, "")
        yield RigRow(board.name, output.name, role, None, refusal(session, trial) is None)


def _is_possible(session: Session, command: Command, seat: int | None = None) -> bool:
    """Given so late that it is no double click."""
    return refusal(session, CommandGiven(sys.maxsize, command, seat)) is None


def _trouble_of(session: Session, source: Source) -> str:
    return session.attendance.troubles.get(source, "not connected yet")


def _name_of(seat: Seat) -> str:
    match seat:
        case BoardSeat(inputs=names) | KeySeat(keys=names):
            return " ".join([seat.source, *names])
        case _:
            return seat.source
