"""Works out who should hold each seat, and whom the session has to wait for."""

from collections.abc import Iterator

from looprig.engine import inputs
from looprig.engine.task import takes_only_answers
from looprig.experiment.experiment import Experiment
from looprig.experiment.places.seats import AgentSeat, BoardSeat, HumanSeat, Seat, button_count
from looprig.session.memory import Memory, name_of_spare
from looprig.session.parts.attendance import Attendance
from looprig.session.parts.displays import Displays
from looprig.session.sources import ON_THE_SCREEN, SCREEN, Source, SourceKind, source_named


class Seating:
    """Has no state of its own: all follows from the file, the memory and who is present.

    A seat has a player, whose inputs count, and may have a person's controller. Mostly the two are
    one. Where they differ the person only seems to play, but is waited for like anyone else, so
    that nothing gives the seat away.
    """

    def __init__(
        self,
        experiment: Experiment,
        memory: Memory,
        attendance: Attendance,
        displays: Displays,
        is_headless: bool,
        is_attended: bool,
    ) -> None:
        self._experiment, self._memory, self._attendance = experiment, memory, attendance
        self._displays, self._is_headless, self._is_attended = displays, is_headless, is_attended
        self._fixtures = _boards_without_seats(experiment) | (set() if is_headless else {SCREEN})

    def player(self, number: int) -> Seat:
        """Who plays the seat when no stand-in does."""
        seat = self._experiment.seats[number]
        return self._memory.controllers[number] if isinstance(seat, HumanSeat) else seat

    def sources_of(self, number: int) -> list[Source]:
        """Those that can go missing. One of the task's own agents cannot."""
        player, controller = self.player(number), self._memory.controllers.get(number)
        seats = [] if isinstance(player, AgentSeat) and not player.has_own_process else [player]
        seats += [controller] if controller and controller != player else []
        return [*(source_named(seat.source) for seat in seats), *self._booth_of(number)]

    def can_hand_over(self, number: int) -> bool:
        """Whether there is a stand-in, and the seat has a player whom it could replace."""
        player = self.player(number)
        is_built_in = isinstance(player, AgentSeat) and not player.has_own_process
        return self._experiment.stand_in is not None and not is_built_in

    def needed(self) -> list[Source]:
        """All that the task needs."""
        seats = set(range(len(self._experiment.seats))) - self._memory.handed
        of_seats = {source for number in seats for source in self.sources_of(number)}
        return sorted(of_seats | self._fixtures)

    def needed_to_answer(self) -> list[Source]:
        """All that the closing needs."""
        controllers = self._memory.controllers.values()
        displays = map(self._displays.source_of, self._memory.controllers)
        return sorted({SCREEN, *displays, *(source_named(seat.source) for seat in controllers)})

    def in_use(self) -> set[Source]:
        """All whose loss is news: also the stand-in, and the controllers that it has replaced."""
        seats = range(len(self._experiment.seats))
        used = {source for number in seats for source in self.sources_of(number)}
        if stand_in := self._experiment.stand_in:
            used.add(source_named(stand_in.source))
        return used | self._fixtures

    def missing(self) -> list[Source]:
        """All that is needed, is absent, and has no leave to be."""
        present = self._attendance.present
        absent = (source for source in self.needed() if source not in present)
        return [source for source in absent if not self.may_be_absent(source)]

    def may_be_absent(self, source: Source) -> bool:
        """Whether the session goes on without it, whatever its rule for dropouts."""
        return (
            source in self._memory.excused
            or self._is_beyond_reach(source)
            or self._has_failed_unattended(source)
        )

    def awaited(self) -> list[Source]:
        """All for which a task that is under way pauses."""
        match self._experiment.file.session.on_dropout:
            case "pause":
                return self.missing()
            case "agent":  # no agent can stand in for the screen that everyone looks at
                return [SCREEN] if SCREEN in self.missing() else []
            case "continue":
                return []

    def holders(self) -> Iterator[inputs.Seating]:
        """Whose inputs should count in each seat."""
        for number in range(len(self._experiment.seats)):
            holder = self.player(number)
            arrived = self._attendance.present.get(source_named(holder.source))
            if self._experiment.stand_in and self._needs_stand_in(number):
                holder = self._experiment.stand_in
            yield self._experiment.seating(number, holder, arrived and arrived.calibration)

    def spares(self) -> dict[str, BoardSeat]:
        """The controllers that no seat uses, by their names."""
        task, spares = self._experiment.paradigm.task, list[BoardSeat]()
        size = len(task.controls())
        if takes_only_answers(task):
            size = max([1, *map(button_count, self._memory.planned.values())])
        for source, arrived in sorted(self._attendance.present.items()):
            if size:
                single = (BoardSeat(source.name, (button,)) for button in arrived.buttons)
                free = [seat.inputs[0] for seat in single if self._memory.is_free(seat)]
                firsts = range(0, len(free) - size + 1, size)
                spares += (BoardSeat(source.name, tuple(free[n : n + size])) for n in firsts)
            if arrived.has_stick and self._memory.is_free(stick := BoardSeat(source.name, ())):
                spares.append(stick)
        return {name_of_spare(spare): spare for spare in spares}

    def _booth_of(self, number: int) -> list[Source]:
        return [self._displays.source_of(number)] if number in self._displays.booths else []

    def _needs_stand_in(self, number: int) -> bool:
        player = self.player(number)
        booth = self._booth_of(number) if isinstance(player, HumanSeat) else []
        sources = source_named(player.source), *booth
        return number in self._memory.handed or any(
            self._is_lost(source, number) for source in sources
        )

    def _is_lost(self, source: Source, number: int) -> bool:
        """Whether its absence hands the seat to the stand-in."""
        if source in self._attendance.present or source not in self.sources_of(number):
            return False
        match self._experiment.file.session.on_dropout:
            case "pause":
                return self._has_failed_unattended(source)
            case "agent":
                return not self._is_beyond_reach(source)
            case "continue":
                return False

    def _is_beyond_reach(self, source: Source) -> bool:
        """A headless session waits for no screen, and so for nothing that a screen reports."""
        return self._is_headless and source.kind in ON_THE_SCREEN

    def _has_failed_unattended(self, source: Source) -> bool:
        """With nobody there to see to it, a failed agent must not stop the session for good."""
        has_failed = source.kind is SourceKind.AGENT and source in self._attendance.troubles
        return has_failed and not self._is_attended


def _boards_without_seats(experiment: Experiment) -> set[Source]:
    """Those that are needed whoever sits where: for outputs, or because they are no spare."""
    file = experiment.file
    seated = {seat.board for seat in experiment.people.values() if isinstance(seat, BoardSeat)}
    wired = file.wired_boards
    return {
        Source(SourceKind.BOARD, name)
        for name, board in file.boards.items()
        if name in wired or not (board.spare or name in seated)
    }
