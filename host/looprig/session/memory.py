"""The part of a session that outlasts a crash.

Only facts change it, and each fact is recorded. So a resumption, which takes the same facts again,
cannot forget anything.
"""

from dataclasses import dataclass, field
from typing import Self

from looprig.experiment.experiment import Experiment
from looprig.experiment.places.seats import BoardSeat, HumanSeat
from looprig.session.facts import Answer, CommandGiven, Fact, PageDone, Part, PhaseChange
from looprig.session.phases import CLOSING, Command, End, Hold, Phase
from looprig.session.sources import Source, source_named

QuestionKey = tuple[int | None, str]
"""A question's number and its words, as an Answer has them."""

_STICK = "stick"
_OF_A_PERSON = (Command.CODE, Command.WITHDRAW)
_OF_SEATING = (Command.HAND_OVER, Command.HAND_BACK, Command.BIND, Command.UNBIND)


@dataclass
class Memory:
    """`controllers` are those that people have now, and `planned` those that the file gave them.

    The stand-in has the `handed` seats. Nobody waits for the `excused` sources. The people in the
    `withdrawn` seats have taken back their consent. An answer is `final` once its question has
    closed. `phase`, with its `reason`, is the last one before the session was closed.
    """

    planned: dict[int, HumanSeat]
    controllers: dict[int, HumanSeat]
    codes: dict[int, str]
    boards: tuple[str, ...]
    handed: set[int] = field(default_factory=set)
    excused: set[Source] = field(default_factory=set)
    withdrawn: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    answers: dict[tuple[QuestionKey, int], str] = field(default_factory=dict)
    final: set[tuple[QuestionKey, int]] = field(default_factory=set)
    pages_done: set[tuple[Part, int, int]] = field(default_factory=set)  # with page and seat
    phase: Phase = Phase.LOBBY
    question: int | None = None
    reason: str = ""
    is_closed: bool = False
    is_debriefed: bool = False

    @classmethod
    def of(cls, experiment: Experiment) -> Self:
        """As it is before anything has happened."""
        people, file = experiment.people, experiment.file
        return cls(dict(people), dict(people), dict(file.codes), tuple(file.boards))

    @property
    def is_held(self) -> bool:
        """Whether the task was waiting for the operator."""
        return self.reason in (Hold.OPERATOR, Hold.BREAK)

    @property
    def is_past_the_task(self) -> bool:
        """Whether a resumption leaves the task ended. One that was closed, or failed, goes on."""
        is_in_review = self.phase is Phase.REVIEW and not self.is_closed
        return self.phase in CLOSING or (is_in_review and self.reason != End.FAILED)

    @property
    def answerers(self) -> list[int]:
        """The seats of the people whose answers are waited for."""
        return [
            seat
            for seat, controller in self.controllers.items()
            if seat not in self.withdrawn and source_named(controller.source) not in self.excused
        ]

    def take(self, fact: Fact) -> None:
        """The one way by which it changes."""
        match fact:
            case CommandGiven():
                self._take_command(fact)
            case Answer():
                self.answers[(fact.number, fact.question), fact.seat] = fact.answer
            case PageDone():
                self.pages_done.add((fact.part, fact.page, fact.seat))
            case PhaseChange(phase=Phase.CLOSED):
                self.is_closed = True
            case PhaseChange():
                if (fact.phase, fact.question) != (self.phase, self.question):
                    self.final = set(self.answers)
                self.phase, self.question = fact.phase, fact.question
                self.reason, self.is_closed = fact.reason, False
                self.is_debriefed |= fact.phase is Phase.DEBRIEFING

    def still_holds(self, fact: Fact, old: Experiment, new: Experiment) -> bool:
        """Whether a resumption takes a fact over. For a seat that it changes, its file decides."""
        if isinstance(fact, PhaseChange) or fact.seat is None:
            return True
        if isinstance(fact, PageDone):
            same_place = getattr(new.file, fact.part)[fact.page - 1 : fact.page]
            return fact.seat in new.people and [page.text for page in same_place] == [fact.text]
        if isinstance(fact, Answer) or fact.command in _OF_A_PERSON:
            return fact.seat in new.people
        if fact.command not in _OF_SEATING:
            return True
        was = old.seats[fact.seat].source, old.people.get(fact.seat)
        if was != (new.seats[fact.seat].source, new.people.get(fact.seat)):
            return False
        if fact.command is Command.BIND:
            spare = self._spare_named(fact.text)
            return spare is not None and self.is_free(spare, fact.seat)
        return fact.command is not Command.HAND_OVER or new.stand_in is not None

    def is_free(self, controller: HumanSeat, for_seat: int | None = None) -> bool:
        """Whether no other seat has any of its buttons, or its stick."""
        if not isinstance(controller, BoardSeat):
            return True
        return not any(
            isinstance(other, BoardSeat)
            and other.board == controller.board
            and (other == controller or set(other.inputs) & set(controller.inputs))
            for seat, other in self.controllers.items()
            if seat != for_seat
        )

    def _take_command(self, given: CommandGiven) -> None:
        match given.command, given.seat:
            case Command.NOTE, _:
                self.notes.append(given.text)
            case Command.EXCUSE, _:
                self.excused.add(source_named(given.text))
            case Command.AWAIT, _:
                self.excused.discard(source_named(given.text))
            case Command.CODE, int(seat):
                self.codes[seat] = given.text
            case Command.WITHDRAW, int(seat):
                self.withdrawn.add(seat)
            case Command.HAND_OVER, int(seat):
                self.handed.add(seat)
            case Command.HAND_BACK, int(seat):
                self.handed.discard(seat)
            case Command.BIND, int(seat):
                self.controllers[seat] = self._spare_named(given.text) or self.controllers[seat]
                self.handed.discard(seat)
            case Command.UNBIND, int(seat):
                self.controllers[seat] = self.planned[seat]
            case _:
                pass

    def _spare_named(self, name: str) -> BoardSeat | None:
        for board in sorted(self.boards, key=len, reverse=True):  # a name may hold spaces
            if name.startswith(f"{board} "):
                inputs = name.removeprefix(board).split()
                return BoardSeat(board, () if inputs == [_STICK] else tuple(inputs))
        return None


def name_of_spare(spare: BoardSeat) -> str:
    """What the console and the record call it, such as "left button3"."""
    return f"{spare.board} {' '.join(spare.inputs) or _STICK}"
