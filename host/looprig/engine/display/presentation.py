"""Follows a sequence of slides: by a screen's reports, or by the clock if there is no screen."""

from collections.abc import Callable, Sequence
from functools import partial

from looprig.engine.display.slides import NOMINAL_HZ, Slide, nominal_ns, plan_of
from looprig.engine.timers import Timer

SetTimer = Callable[[int, Callable[[], None]], Timer]
OnSlide = Callable[["Presentation", int, int], None]
"""Gets the number of a slide that has come up, and the task time at which it did."""


class Presentation:
    """The slides that `stage.present` has begun."""

    def __init__(
        self,
        key: str,
        slides: Sequence[Slide],
        then: Callable[[], None] | None,
        set_timer: SetTimer,
        on_slide: OnSlide,
    ) -> None:
        if then is not None and not callable(then):
            raise TypeError("then takes an action, such as then=self.go_on, without brackets")
        self.slides = tuple(slides)
        self.key, self.plan = key, plan_of(self.slides)
        self.is_cancelled = False
        self.follows_an_ended_one = False
        # Both count from 0. The number after the last slide's is the end.
        self.furthest = -1  # that a screen or the clock has reached
        self._current = -1  # that the task has been told of, which waits for a pause to end
        self._then, self._set_timer, self._on_slide = then, set_timer, on_slide
        self._next: Timer | None = None
        self._is_by_clock = False

    def cancel(self) -> None:
        """Takes them off the screen. `then` is not called. It does no harm once they are over."""
        self.is_cancelled = self._current < len(self.slides)
        self._stop_the_clock()

    # The engine's side.

    @property
    def slide(self) -> Slide | None:
        """The one that is up, if any."""
        is_up = 0 <= self._current < len(self.slides) and not self.is_cancelled
        return self.slides[self._current] if is_up else None

    @property
    def has_ended(self) -> bool:
        """Whether the last slide is over."""
        return self.furthest == len(self.slides)

    def keeps_time_for(self, other: "Presentation") -> bool:
        """Whether a screen's reports on this one will take the other to its end too."""
        return (self.key, len(self.slides)) == (
            other.key,
            len(other.slides),
        ) and not self.is_cancelled

    def time_by(self, is_watched: bool, now_ns: int) -> None:
        """If the screen goes, the clock gives the present slide its whole time."""
        if is_watched:
            self._stop_the_clock()
        elif not self._is_by_clock and not self.is_cancelled:
            self._is_by_clock = True
            self._set_the_clock(max(self.furthest, 0), now_ns)

    def reach(self, number: int, time_ns: int) -> None:
        """A screen has come to this slide. The task hears of it by a timer, and so in no pause."""
        if self.furthest < number <= len(self.slides) and not self.is_cancelled:
            self.furthest = number
            self._set_timer(0, partial(self._tell, number, time_ns))

    def _stop_the_clock(self) -> None:
        self._is_by_clock = False
        if self._next:
            self._next.cancel()

    def _set_the_clock(self, number: int, due_ns: int) -> None:
        def turn() -> None:
            self.reach(number, due_ns)
            if number < len(self.slides) and self.slides[number].frames_at(NOMINAL_HZ):
                self._set_the_clock(number + 1, due_ns + self._length_ns(number))

        self._next = self._set_timer(due_ns, turn)

    def _length_ns(self, number: int) -> int:
        """By the plan where that has it, so that rounding does not add up."""
        if number + 1 < len(self.plan):
            return self.plan[number + 1].after_ns - self.plan[number].after_ns
        return nominal_ns(self.slides[number].frames_at(NOMINAL_HZ) or 0)

    def _tell(self, number: int, time_ns: int) -> None:
        if self.is_cancelled:
            return
        self._current = number
        if number < len(self.slides):
            self._on_slide(self, number, time_ns)
        has_no_more_to_time = self.slide is None or not self.slide.frames_at(NOMINAL_HZ)
        if has_no_more_to_time and self._then:
            self._then()
