"""Carries out the operator's commands, and records each."""

import logging
from collections.abc import Callable, Iterator, Mapping

from looprig.alarm import now_ns
from looprig.engine.engine import Status
from looprig.engine.inputs import Skip
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.seats import AgentSeat, BoardSeat
from looprig.live.controller import Controller
from looprig.live.hub import Hub
from looprig.live.roster import Roster
from looprig.record.format.entries import Order

LONGEST_CODE, LONGEST_NOTE = 64, 2000
ENDED_BY_OPERATOR = "ended by the operator"
_log = logging.getLogger(__name__)


class Desk:
    """Other parts may add to `commands`. Each takes a seat, if one was named, and a text."""

    def __init__(
        self,
        experiment: Experiment,
        hub: Hub,
        roster: Roster,
        boards: Mapping[str, Controller],
        end: Callable[[str], None],
    ) -> None:
        self.codes = dict(experiment.file.codes)
        self.on_codes: Callable[[Mapping[int, str]], None] = lambda codes: None
        self._experiment, self._hub, self._roster, self._boards = experiment, hub, roster, boards
        self.commands: dict[str, Callable[[int | None, str], object]] = {
            "start": lambda *_: roster.set_hold(None),
            "resume": lambda *_: roster.set_hold(None),
            "pause": lambda *_: roster.set_hold("the operator"),
            "skip": self._skip,
            "end": lambda *_: end(ENDED_BY_OPERATOR),
            "note": self._note,
            "code": self._give_code,
            "hand_over": lambda seat, _: roster.hand(self._replaceable(seat), to_agent=True),
            "hand_back": lambda seat, _: roster.hand(self._replaceable(seat), to_agent=False),
            "bind": self._bind,
        }

    def obey(self, command: str, seat: int | None = None, text: str = "") -> None:
        """Raises InputError, and records nothing, if it cannot be done."""
        time_ns, text = now_ns(), text.strip()
        if command not in self.commands:
            raise InputError("There is no such command.")
        self.commands[command](seat, text)
        self._hub.note(Order(time_ns, command, seat, text))
        self._hub.states.announce()

    def spares(self) -> dict[str, BoardSeat]:
        """The controllers that no seat uses, by a name that the operator can read."""
        return {f"{it.board} {' '.join(it.inputs) or 'stick'}": it for it in self._unused()}

    def _unused(self) -> Iterator[BoardSeat]:
        task = self._experiment.paradigm.task
        size = len(task.controls())
        taken = [it for it in self._roster.people.values() if isinstance(it, BoardSeat)]
        for name, board in self._boards.items():
            description = board.connection.link.description
            if description is None or not board.is_present:
                continue
            used = {input for seat in taken if seat.board == name for input in seat.inputs}
            free = [it for it in description.inputs if it.startswith("button") and it not in used]
            for first in range(0, len(free) - size + 1, size) if size else ():
                yield BoardSeat(name, tuple(free[first : first + size]))
            if board.samples_stick and description.stick_hz and BoardSeat(name, ()) not in taken:
                yield BoardSeat(name, ())

    def _skip(self, *_: object) -> None:
        engine = self._hub.engine
        if engine.stage.attempt is None or engine.status is Status.ENDED or not engine.can_skip:
            raise InputError("No trial is under way that could be skipped.")
        self._hub.apply(Skip())

    def _note(self, _seat: int | None, text: str) -> None:
        if not 0 < len(text) <= LONGEST_NOTE:
            raise InputError(f"A note can have 1 to {LONGEST_NOTE} characters.")

    def _give_code(self, seat: int | None, code: str) -> None:
        seat = self._person(seat)
        if len(code) > LONGEST_CODE or not code.isprintable():
            raise InputError(f"A code can have up to {LONGEST_CODE} printable characters.")
        if code and any(it == code and other != seat for other, it in self.codes.items()):
            raise InputError("Another seat has that code.")
        self.codes[seat] = code
        self.on_codes(self.codes)

    def _bind(self, seat: int | None, name: str) -> None:
        if (spare := self.spares().get(name)) is None:
            raise InputError("That controller is not free.")
        self._roster.rebind(self._person(seat), spare)
        _log.info("Seat %s is now on %s.", seat, name)

    def _person(self, seat: int | None) -> int:
        if seat is None or seat not in self._experiment.people:
            raise InputError("That seat is not a person's.")
        return seat

    def _replaceable(self, number: int | None) -> int:
        if number is None or number not in range(len(self._roster.seats)):
            raise InputError("There is no such seat.")
        seat = self._roster.seats[number]
        if not self._experiment.stand_in or (isinstance(seat, AgentSeat) and not seat.is_own):
            raise InputError("No agent can stand in there.")
        return number
