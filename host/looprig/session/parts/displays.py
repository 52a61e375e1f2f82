"""Knows where each person looks: at a display of their own, or at the main screen."""

from collections.abc import Container

from looprig.engine.inputs import Watching
from looprig.engine.task import has_seat_views, takes_only_answers
from looprig.experiment.experiment import Experiment
from looprig.experiment.places.displays import phones_show
from looprig.experiment.places.seats import PhoneSeat, button_count
from looprig.session.memory import Memory
from looprig.session.sources import SCREEN, Source, SourceKind, source_named


class Displays:
    """A booth is a page beside a person's controller. The `lone` person has the main screen."""

    def __init__(self, experiment: Experiment, memory: Memory) -> None:
        people, own = experiment.people, experiment.file.displays
        self.booths = {seat for seat in own if not isinstance(people[seat], PhoneSeat)}
        self.lone = next(iter(people)) if len(people) == 1 and not own else None
        self.share_the_screen = len(own) < len(people)  # whether anyone has to look at it
        self._memory, task = memory, experiment.paradigm.task
        self._has_no_controls = takes_only_answers(task)
        self._phones_show_the_task = phones_show(task)
        self._only_person = next(iter(people)) if len(people) == 1 else None
        is_sham = self._only_person not in experiment.file.human_players
        self._shows_a_copy = self._only_person is not None and is_sham and has_seat_views(task)

    def looks_at_own(self, seat: int) -> bool:
        """Whether they watch the task on a display of their own. Pads alone are none."""
        has_phone = isinstance(self._memory.controllers[seat], PhoneSeat)
        return seat in self.booths or (has_phone and self._phones_show_the_task)

    @property
    def leading_seat(self) -> int | None:
        """That of a person who is alone at their own display. With None, the main screen leads."""
        seat = self._only_person
        return seat if seat is not None and self.looks_at_own(seat) else None

    def watching(self, present: Container[Source]) -> Watching:
        """Whose reports time the slides. A sham's copy of the task cannot time the real one."""
        seat = self.leading_seat
        source = SCREEN if seat is None else self.source_of(seat)
        return Watching(source in present and not self._shows_a_copy, seat)

    def source_of(self, seat: int) -> Source:
        """A seat that has been moved from a phone to a board looks at the main screen."""
        if seat in self.booths:
            return Source(SourceKind.DISPLAY, str(seat))
        controller = self._memory.controllers[seat]
        return source_named(controller.source) if isinstance(controller, PhoneSeat) else SCREEN

    def can_press(self, seat: int) -> bool:
        """In a task of answers alone, a phone has no pad, and a mouse is no stick."""
        return not self._has_no_controls or button_count(self._memory.controllers[seat]) > 0

    def chooses(self, seat: int) -> bool:
        """Whether a closing question is a Choice for them. The others press as options come up."""
        return self.source_of(seat) != SCREEN or (seat == self.lone and not self.can_press(seat))
