"""The pages before and after the task, which each person goes through at their own pace."""

from looprig.engine.display.controls import Choice, Control, Slider, TextBox, accepted
from looprig.experiment.experiment import Experiment
from looprig.experiment.schema.pages import PageTable
from looprig.session.events import Responded
from looprig.session.facts import PageDone, Part
from looprig.session.memory import Memory
from looprig.session.parts.displays import Displays
from looprig.session.sources import SCREEN

OURS = "looprig:"
"""The names of the session's own controls begin with this."""
READY = f"{OURS}ready"


class Form:
    """Those who share the main screen go on together. Pages are numbered from 1."""

    def __init__(
        self, part: Part, experiment: Experiment, memory: Memory, displays: Displays
    ) -> None:
        self.pages: dict[int, PageTable] = dict(enumerate(getattr(experiment.file, part), start=1))
        self._part: Part = part
        self._memory, self._displays, self._words = memory, displays, experiment.words

    def next_page(self, seat: int) -> int | None:
        """The first that this person has not done."""
        done = self._memory.pages_done
        return next((page for page in self.pages if (self._part, page, seat) not in done), None)

    def unfinished(self) -> list[int]:
        """The seats of those who are waited for."""
        return [seat for seat in self._memory.answerers if self.next_page(seat)]

    def page_on_screen(self) -> int | None:
        """The earliest that one of those who share the screen still has to do."""
        sharing = (seat for seat in self.unfinished() if self._displays.source_of(seat) == SCREEN)
        return min(filter(None, map(self.next_page, sharing)), default=None)

    def open_page(self, seat: int) -> int | None:
        """The one that this person can answer now."""
        page = self.next_page(seat)
        is_shown = self._displays.source_of(seat) != SCREEN or page == self.page_on_screen()
        return page if is_shown and seat not in self._memory.withdrawn else None

    def controls(self, number: int) -> list[Control]:
        """A Choice gives the place of its option. Each name has its page, so no answer strays."""
        page, name, text = self.pages[number], f"{OURS}{self._part}:{number}", self._words.text
        skip = [text("Skip")] if page.optional else []
        if page.scale:
            low, high = page.scale
            asks = Slider(name, low=low, high=high, step=page.step or 0, ends=page.ends or ())
        elif page.typed:
            asks = TextBox(name, longest=page.longest, lines=1 if page.longest <= 100 else 4)
        else:
            labels = [*map(str, page.options), *skip] if page.options else [text("Next")]
            return [Choice(name, options=range(len(labels)), labels=labels)]
        return [asks, Choice(f"{name}:skip", options=skip)] if skip else [asks]

    def take(self, time_ns: int, responded: Responded) -> PageDone | None:
        """None unless it answers the page that is open for that person."""
        if (number := self.open_page(responded.seat)) is None:
            return None
        page, controls = self.pages[number], self.controls(number)
        control = next((control for control in controls if control.name == responded.name), None)
        if (answer := accepted(control, responded.value)) is None:
            return None
        if isinstance(control, Choice):
            answer = dict[object, str | int](enumerate(page.options)).get(answer)
        return PageDone(time_ns, responded.seat, self._part, number, page.name, page.text, answer)
