"""The three stages of training, lesson by lesson, and when to move on."""

from dataclasses import dataclass
from typing import Any, Literal

from looprig import InputError
from looprig.tasks.maze.actors import Conduct

LessonName = Literal[
    "corridor",
    "t-maze",
    "h-maze",
    "still-ghost",
    "patrol",
    "chase",
    "one-energizer",
    "two-energizers",
]
_RATE, _LATELY = 0.8, 50


@dataclass(frozen=True)
class Lesson:
    """Its ghost behaves in one of these ways, drawn for each round."""

    maze: str
    conducts: tuple[Conduct, ...]
    needed: int = 50


LESSONS: dict[LessonName, Lesson] = {
    "corridor": Lesson("corridor", ("still",), needed=100),
    "t-maze": Lesson("t-maze", ("still",)),
    "h-maze": Lesson("h-maze", ("still",)),
    "still-ghost": Lesson("loop", ("still",)),
    "patrol": Lesson("loop", ("patrol",)),
    "chase": Lesson("loop", ("chase",)),
    "one-energizer": Lesson("energizer", ("chase", "scared")),
    "two-energizers": Lesson("two-energizers", ("chase",)),
}


class Training:
    """It lives in the subject's memory. A round is correct if the maze was cleared.

    It goes on where it was, unless `first` is another lesson than it began with.
    """

    def __init__(self, first: LessonName | None, memory: dict[str, Any]) -> None:
        self._kept = memory if first else {}
        if first not in (self._kept.get("first_lesson"), self._kept.get("lesson")):
            self._enter(first)
        self._kept["first_lesson"] = first
        if self.name is not None and self.name not in LESSONS:
            raise InputError(f"the subject's lesson {self.name!r} is none of {', '.join(LESSONS)}")

    @property
    def name(self) -> LessonName | None:
        """None once it is over."""
        return self._kept.get("lesson")

    @property
    def correct(self) -> int:
        """The rounds that have been cleared in this lesson."""
        return self._kept.get("correct", 0)

    def count(self, is_correct: bool) -> None:
        """Counts a round of the lesson, and moves on to the next lesson once it is mastered."""
        assert self.name
        lately = [*self._kept.get("lately", ()), int(is_correct)][-_LATELY:]
        self._kept.update(correct=self.correct + is_correct, lately=lately)
        if self.correct >= LESSONS[self.name].needed and sum(lately) > _RATE * len(lately):
            names: list[LessonName | None] = [*LESSONS, None]
            self._enter(names[names.index(self.name) + 1])

    def _enter(self, name: LessonName | None) -> None:
        self._kept.update(lesson=name, correct=0, lately=[])
