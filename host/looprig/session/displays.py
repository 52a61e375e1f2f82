"""Knows where each person looks: at a display of their own, or at the main screen."""

from looprig.engine.task import defines, takes_only_answers
from looprig.experiment.experiment import Experiment
from looprig.experiment.seats import PhoneSeat, button_count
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
        looks_at_own = self._has_no_controls or defines(task, "scene_for") or self.booths
        # The seat whose display gives the onsets. With None, the main screen does.
        self.timed = next(iter(own), None) if len(people) == 1 and looks_at_own else None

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
