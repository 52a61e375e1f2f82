"""What follows the task: the questionnaire, the closing questions, the debriefing, and consent.

A person with a display chooses their answer on it. For the others one button is enough: the
options come up in turn on the screen, and each person presses at theirs.
"""

from dataclasses import dataclass

from looprig.engine.stage import to_ns
from looprig.experiment.experiment import Experiment
from looprig.session.facts import CONSENT, Answer
from looprig.session.memory import Memory, QuestionKey
from looprig.session.parts.displays import Displays
from looprig.session.parts.forms import OURS, Form
from looprig.session.phases import Phase

_UNATTENDED_ROUNDS, _UNATTENDED_READING_S = 3, 30
_UNATTENDED_ABSENCE_S = 60  # of all who have yet to finish the questionnaire


@dataclass(frozen=True)
class Item:
    """One part of the closing. The debriefing has no options, and only a question has a number."""

    phase: Phase
    text: str
    options: tuple[str, ...] = ()
    number: int | None = None

    @property
    def key(self) -> QuestionKey:
        """By which the memory knows its answers."""
        return self.number, CONSENT if self.phase is Phase.CONSENT else self.text

    @property
    def control(self) -> str:
        """The name of its Choice."""
        return f"{OURS}{self.phase}:{self.number}"

    def answer(self, time_ns: int, seat: int, option: str) -> Answer:
        """The fact that this seat has chosen this option."""
        return Answer(time_ns, seat, self.key[1], option, self.number)


class Closing:
    """`current` is the item that is open. `rounds` counts how often its options were all up.

    `has_been_seen` says that a screen has shown it.
    """

    def __init__(
        self, experiment: Experiment, memory: Memory, displays: Displays, is_attended: bool
    ) -> None:
        self.form = Form("after", experiment, memory, displays)
        self.items = _items_of(experiment)
        self.current: Item | None = None
        self.rounds = 0
        self.has_been_seen = False
        self.due_ns: int | None = None
        self._memory, self._displays, self._is_attended = memory, displays, is_attended
        self._option_ns = to_ns(experiment.file.closing.option_s)
        self._turn = 0  # 0 shows the question, and each further one an option
        self._shown: list[tuple[int, str | None]] = []

    @property
    def option(self) -> str | None:
        """The one that is up."""
        is_up = self._turn and self.takes_presses
        return self.current.options[self._turn - 1] if self.current and is_up else None

    @property
    def takes_presses(self) -> bool:
        """Whether anyone needs the options to come up in turn."""
        return not all(map(self._displays.chooses, self._memory.controllers))

    def find(self, phase: Phase, number: int | None = None) -> Item | None:
        """None if the experiment has no such item."""
        found = (item for item in self.items if (item.phase, item.number) == (phase, number))
        return next(found, None)

    def upcoming(self) -> Item | None:
        """The first item after the open one that is still to be done."""
        first = self.items.index(self.current) + 1 if self.current else 0
        return next((item for item in self.items[first:] if not self.is_done(item)), None)

    def is_done(self, item: Item) -> bool:
        """Whether nobody has to see it any more."""
        if item.phase is Phase.QUESTIONNAIRE:
            return not self.form.unfinished()
        return not self.unanswered(item) if item.options else self._memory.is_debriefed

    def unanswered(self, item: Item) -> list[int]:
        """The seats of those who can answer, and have not."""
        answers = self._memory.answers
        return [seat for seat in self._memory.answerers if (item.key, seat) not in answers]

    def open(self, item: Item | None) -> None:
        """Its time begins with the next `advance`."""
        self.current, self.rounds, self.due_ns, self._turn, self._shown = item, 0, None, 0, []
        self.has_been_seen = False

    def advance(self, time_ns: int, is_on_show: bool) -> bool:
        """Tells whether the item is over. While nobody can see it, it waits at its beginning."""
        item = self.current
        assert item
        self.has_been_seen |= is_on_show
        if item.phase is Phase.QUESTIONNAIRE:
            return self.is_done(item) or self._is_deserted(time_ns, is_on_show)
        if not is_on_show:
            self._show(time_ns, 0)
            self.due_ns = None
        elif not item.options:
            return self._has_been_read(time_ns)
        elif self.due_ns is None:
            self._show(time_ns, 0)
        elif time_ns >= self.due_ns and not self.takes_presses and self.is_done(item):
            return True
        elif time_ns >= self.due_ns and self._turn < len(item.options):
            self._show(time_ns, self._turn + 1)
        elif time_ns >= self.due_ns:
            self.rounds += 1
            self._show(time_ns, 0)
            has_waited_enough = not self._is_attended and self.rounds >= _UNATTENDED_ROUNDS
            return self.is_done(item) or has_waited_enough
        return False

    def take_press(self, time_ns: int, seat: int, pressed_ns: int) -> Answer | None:
        """The answer, if the press was made while an option was up and changes anything."""
        earlier = (option for since_ns, option in reversed(self._shown) if since_ns <= pressed_ns)
        option = next(earlier, None)
        return None if self._displays.chooses(seat) else self._answer(time_ns, seat, option)

    def take_choice(self, time_ns: int, seat: int, name: str, option: object) -> Answer | None:
        """The same, for a Choice. The question then stays open a moment, for second thoughts."""
        if not (self.current and name == self.current.control and isinstance(option, str)):
            return None
        answer = self._answer(time_ns, seat, option)
        if answer and self.due_ns is not None and not self.takes_presses:
            self.due_ns = time_ns + self._option_ns
        return answer

    def _answer(self, time_ns: int, seat: int, option: str | None) -> Answer | None:
        if self.current is None or option is None or option not in self.current.options:
            return None
        place = self.current.key, seat
        if place in self._memory.final or self._memory.answers.get(place) == option:
            return None
        return self.current.answer(time_ns, seat, option)

    def _is_deserted(self, time_ns: int, is_on_show: bool) -> bool:
        """Without an operator, a questionnaire that nobody can see must end by itself."""
        if is_on_show or self._is_attended:
            self.due_ns = None
            return False
        self.due_ns = self.due_ns or time_ns + to_ns(_UNATTENDED_ABSENCE_S)
        return time_ns >= self.due_ns

    def _has_been_read(self, time_ns: int) -> bool:
        """The debriefing stays on the screen at the end, so only a question after it must wait."""
        if self._is_attended:
            return False
        if self.due_ns is None:
            self.due_ns = time_ns + (to_ns(_UNATTENDED_READING_S) if self.upcoming() else 0)
        return time_ns >= self.due_ns

    def _show(self, time_ns: int, turn: int) -> None:
        self._turn = turn
        self._shown.append((time_ns, self.option))
        self.due_ns = time_ns + self._option_ns * (1 if turn else 2)


def _items_of(experiment: Experiment) -> list[Item]:
    table, people = experiment.file.closing, experiment.people
    items = [Item(Phase.QUESTIONNAIRE, "")] if experiment.file.after else []
    items += [
        Item(Phase.QUESTIONS, question.text, tuple(question.options), number)
        for number, question in enumerate(table.questions, start=1)
    ]
    if table.debriefing:
        models = sum(seat != people.get(number) for number, seat in enumerate(experiment.seats))
        items.append(Item(Phase.DEBRIEFING, table.debriefing.replace("{agents}", str(models))))
    if table.consent:
        items.append(Item(Phase.CONSENT, table.consent, ("yes", "no")))
    return items if people else []
