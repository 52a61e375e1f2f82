"""Keeps a task's slides: which are up, whose screen times them, and when their onset was."""

from collections.abc import Callable, Sequence

from looprig.engine.display.presentation import Presentation, SetTimer
from looprig.engine.display.slides import Slide
from looprig.engine.inputs import SlideTurn, Watching

OnMark = Callable[[str, int, tuple[str, int]], None]
"""Gets a slide's mark, its task time, and the slide as its sequence and its number there."""


class Projector:
    """`presentation` is the newest, which may be over. All times are task time."""

    def __init__(self, set_timer: SetTimer, on_mark: OnMark) -> None:
        self.presentation: Presentation | None = None
        self.watching = Watching(False)
        self._set_timer, self._on_mark = set_timer, on_mark
        self._trials = self._sequences_in_trial = 0
        self._onsets_ns: dict[int | None, int] = {}  # by a display's seat; None is for all others

    def present(
        self, slides: Sequence[Slide], then: Callable[[], None] | None, now_ns: int
    ) -> Presentation:
        """A key does not depend on earlier trials, so a sham seat's copy of the task agrees."""
        key = f"{self._trials}.{self._sequences_in_trial}"
        shown = Presentation(key, slides, then, self._set_timer, self._take_slide)
        if before := self.presentation:
            shown.follows_an_ended_one = before.has_ended
            before.cancel()
        self.presentation, self._sequences_in_trial = shown, self._sequences_in_trial + 1
        if self._awaits_an_onset():
            self._onsets_ns = {}
        shown.time_by(self.watching.is_watched, now_ns)
        return shown

    def begin_trial(self, now_ns: int) -> None:
        """The trial's start is its onset, unless slides that are up will mark a later one."""
        self._trials, self._sequences_in_trial = self._trials + 1, 0
        if not self._awaits_an_onset():
            self.mark_onset(now_ns)

    def cancel(self) -> None:
        """Takes down any slides."""
        if self.presentation:
            self.presentation.cancel()

    def mark_onset(self, now_ns: int) -> None:
        """Makes this time the onset for every seat."""
        self._onsets_ns = {None: now_ns}

    def onset_ns(self, seat: int) -> int | None:
        """The newest onset on a seat's own screen, or else that of all seats."""
        return self._onsets_ns.get(seat, self._onsets_ns.get(None))

    def watch(self, watching: Watching, now_ns: int) -> None:
        """Takes in which screens there are. Without one, slides are timed by the clock."""
        self.watching = watching
        if self.presentation:
            self.presentation.time_by(watching.is_watched, now_ns)

    def take_turn(self, turn: SlideTurn, time_ns: int) -> None:
        """The leading screen is heard even while it counts as lost: it will not say it again."""
        shown, number = self.presentation, turn.slide
        if not shown or shown.key != turn.sequence or number is None:
            return
        is_leading, is_a_slide = turn.seat == self.watching.seat, number < len(shown.slides)
        if is_leading and is_a_slide and shown.is_cancelled and number > shown.furthest:
            shown.furthest = number  # it came up before the screen had heard, and so has its mark
            self._mark(shown, number, time_ns)
        elif is_a_slide and not shown.is_cancelled:
            is_again = is_leading and number == shown.furthest
            if is_again or turn.seat is not None:
                self._note_onset(shown, number, turn.seat, time_ns)
        if is_leading:
            shown.reach(number, time_ns)

    def _take_slide(self, shown: Presentation, number: int, time_ns: int) -> None:
        self._note_onset(shown, number, None, time_ns)
        self._mark(shown, number, time_ns)

    def _mark(self, shown: Presentation, number: int, time_ns: int) -> None:
        if mark := shown.plan[number].mark:
            self._on_mark(mark, time_ns, (shown.key, number))

    def _note_onset(self, shown: Presentation, number: int, seat: int | None, time_ns: int) -> None:
        if (planned := shown.plan[number]).is_onset:
            self._onsets_ns[seat] = time_ns + round(1e9 * (planned.sound_delay_s or 0))

    def _awaits_an_onset(self) -> bool:
        shown = self.presentation
        if not shown or shown.is_cancelled:
            return False
        return any(planned.is_onset for planned in shown.plan[shown.furthest + 1 :])
