"""Who holds each seat, and whether the session plays: it waits for people and for the operator."""

import logging
from collections.abc import Callable

from looprig.alarm import now_ns
from looprig.core.cursor import Calibration
from looprig.engine.engine import Status
from looprig.engine.inputs import Pause, Play
from looprig.experiment.experiment import Experiment
from looprig.experiment.seats import AgentSeat, GamepadSeat, HumanSeat, KeySeat, MouseSeat, Seat
from looprig.live.hub import Hub
from looprig.record.format.entries import Presence

SCREEN = "screen"
LOBBY = "the lobby"
_log = logging.getLogger(__name__)


class Roster:
    """Sources are the screen, and whatever the seats and the boards call themselves.

    While there is a `hold`, the session does not play. `handed` are the seats that the operator
    has given to the stand-in. `people` are their controllers, the sham ones too.
    """

    def __init__(self, experiment: Experiment, hub: Hub, is_headless: bool) -> None:
        self.seats = list(experiment.seats)
        self.people = dict(experiment.people)
        self.handed: set[int] = set()
        self.hold = LOBBY if experiment.file.session.lobby and not is_headless else None
        self.present: set[str] = set()
        self.troubles: dict[str, str] = {}
        self.on_rebind: list[Callable[[], None]] = []
        self._experiment, self._hub, self._is_headless = experiment, hub, is_headless
        self._calibrations: dict[str, Calibration | None] = {}
        self._is_open = False
        file, seated = experiment.file, {seat.source for seat in self.people.values()}
        wired = {table.board for table in (*file.all_outputs, file.photodiode) if table}
        self._fixtures = {
            f"board:{name}"
            for name, board in file.boards.items()
            if name in wired or not (board.spare or f"board:{name}" in seated)
        } | (set() if is_headless else {SCREEN})

    @property
    def missing(self) -> list[str]:
        everyone = *enumerate(self.seats), *self.people.items()
        seats = (seat for number, seat in everyone if number not in self.handed)
        needed = {seat.source for seat in seats if self._is_awaited(seat)}
        return sorted((needed | self._fixtures) - self.present)

    def open(self) -> None:
        """From now on the session may start."""
        self._is_open = True
        unawaited = (it for it in self.people.values() if not self._is_awaited(it))
        for source in {seat.source for seat in unawaited} - self.present:
            self._hub.note(Presence(now_ns(), source, False))
            _log.info("The %s's seats cannot play until the screen is opened.", source)
        self._update()

    def arrive(self, source: str, calibration: Calibration | None = None) -> None:
        if source in self.present:
            return
        was_missed = source in self.missing
        self.present.add(source)
        self.troubles.pop(source, None)
        self._calibrations[source] = calibration
        self._hub.note(Presence(now_ns(), source, True))
        if self._hub.engine.status in (Status.RUNNING, Status.PAUSED) and was_missed:
            _log.info("%s is back.", source)
        self._update()

    def leave(self, source: str, reason: str, since_ns: int) -> bool:
        """Tells whether it was there, in a session that is not over."""
        if source not in self.present or self._hub.engine.status is Status.ENDED:
            return False
        self.present.remove(source)
        self.troubles[source] = reason
        used = *self.seats, *self.people.values(), self._experiment.stand_in
        if source in self._fixtures or any(it and it.source == source for it in used):
            self._hub.note(Presence(since_ns, source, False))
            _log.warning("%s has dropped out: %s.", source, reason)
        self._update()
        return True

    def fail(self, source: str, reason: str) -> None:
        """Like leaving, but also for one that never came."""
        self.present.add(source)
        self.leave(source, reason, now_ns())

    def set_hold(self, reason: str | None) -> None:
        self.hold = reason
        self._update()

    def hand(self, seat: int, to_agent: bool) -> None:
        (self.handed.add if to_agent else self.handed.discard)(seat)
        self._end_unneeded_absence(self.seats[seat].source)
        self._update()

    def rebind(self, number: int, seat: HumanSeat) -> None:
        old, self.people[number] = self.people[number], seat
        if self.seats[number] == old:
            self.seats[number] = seat
        self.handed.discard(number)
        self._end_unneeded_absence(old.source)
        for listener in self.on_rebind:
            listener()
        self._update()

    def _end_unneeded_absence(self, source: str) -> None:
        """Or every later trial would be flagged for a dropout that no longer matters."""
        if source not in self.present:
            self._hub.note(Presence(now_ns(), source, source not in self.missing))

    def _is_awaited(self, seat: Seat) -> bool:
        if isinstance(seat, AgentSeat):
            return seat.is_own
        return not (self._is_headless and isinstance(seat, KeySeat | MouseSeat | GamepadSeat))

    def _update(self) -> None:
        status, missing = self._hub.engine.status, self.missing
        if not self._is_open or status is Status.ENDED:
            return
        policy = self._experiment.file.session.on_dropout
        # With nobody there to see to it, a failed agent must not stop the session for good.
        failed = [it for it in missing if it.startswith("agent:") and it in self.troubles]
        excused = failed if self._is_headless or not self._experiment.file.session.lobby else []
        if status is Status.WAITING and (self.hold or missing != excused):
            return
        self._fill_seats({"pause": excused, "continue": [], "agent": missing}[policy])
        # No agent can stand in for the screen that everyone looks at.
        awaited = {"pause": missing, "continue": [], "agent": [SCREEN] * (SCREEN in missing)}
        waits_for = ", ".join(it for it in awaited[policy] if it not in excused)
        if (self.hold or waits_for) and status is Status.RUNNING:
            self._hub.apply(Pause(self.hold or f"waiting for {waits_for}"))
            if not self.hold:
                _log.warning("The session is paused until it is back.")
        elif not (self.hold or waits_for) and status is not Status.RUNNING:
            self._hub.apply(Play())
            _log.info("The session %s.", "has started" if status is Status.WAITING else "goes on")

    def _fill_seats(self, replaced: list[str]) -> None:
        for number, seat in enumerate(self.seats):
            is_replaced = number in self.handed or seat.source in replaced
            holder = (self._experiment.stand_in or seat) if is_replaced else seat
            seating = self._experiment.seating(number, holder, self._calibrations.get(seat.source))
            if seating != self._hub.engine.holders.get(number):
                self._hub.apply(seating)
