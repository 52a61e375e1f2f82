"""Makes an agent press and answer at times that are drawn from a recorded person's."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from looprig.agents.agent import Hold, Move, Pick
from looprig.core.random import Random
from looprig.engine.stage import Stage, to_ns
from looprig.engine.task import Answer, Press

_PRESSES = ""  # all of a seat's buttons share a place in the queue, and each control has its own
_STALE_NS = 500_000_000


@dataclass(frozen=True)
class Timing:
    """A person's delays from an onset to their first move, and from one move to the next."""

    first_s: Sequence[float]
    between_s: Sequence[float]


@dataclass
class _Wish:
    """A move that waits, with the release that belongs to it."""

    moves: list[Move]
    made_ns: int


class Mimic:
    """Holds one seat's moves back until the person would have made theirs.

    A newer move takes the place of one that waits. A repeated press that has waited for long was
    meant for another moment, and is dropped.
    """

    def __init__(self, seat: int, timing: Timing, stage: Stage) -> None:
        self._seat, self._timing, self._stage = seat, timing, stage
        self._random = Random(stage.seed, "timing", seat)
        self._wishes: dict[str, _Wish] = {}
        self._boundary_ns = self._onset_ns = -1
        self._free_ns, self._has_moved = 0, False

    @property
    def due_ns(self) -> int | None:
        """When a move that waits may be made."""
        self._follow_the_task()
        return self._free_ns if self._wishes else None

    def holds_back(self, move: Move, now_ns: int) -> bool:
        """Keeps a press or an answer. Anything else it leaves to go ahead."""
        self._follow_the_task()
        if isinstance(move, Hold) and not move.is_down:
            waiting = self._wishes.get(_PRESSES)
            is_its_release = waiting and replace(move, is_down=True, time_ns=0) == waiting.moves[0]
            if waiting and is_its_release:
                waiting.moves[1:] = [move]
            return bool(is_its_release)
        if not isinstance(move, Press | Hold | Answer | Pick):
            return False
        place = move.name if isinstance(move, Answer | Pick) else _PRESSES
        self._wishes[place] = _Wish([replace(move, time_ns=0)], now_ns)
        return True

    def take_due(self, now_ns: int) -> list[Move]:
        """The moves to make now."""
        if (due_ns := self.due_ns) is None or due_ns > now_ns:
            return []
        place = next(iter(self._wishes))
        wish = self._wishes.pop(place)
        if place == _PRESSES and self._has_moved and now_ns - wish.made_ns > _STALE_NS:
            return []
        self._has_moved = True
        self._free_ns = now_ns + self._draw_ns(self._timing.between_s or self._timing.first_s)
        return [replace(move, time_ns=now_ns) for move in wish.moves]

    def _follow_the_task(self) -> None:
        stage = self._stage
        if stage.boundary_ns != self._boundary_ns:
            self._boundary_ns = stage.boundary_ns
            self._wishes.clear()
        onset_ns = max(stage.boundary_ns, stage.onset_ns(self._seat) or 0)
        if onset_ns != self._onset_ns:
            self._onset_ns, self._has_moved = onset_ns, False
            self._free_ns = onset_ns + self._draw_ns(self._timing.first_s)

    def _draw_ns(self, sorted_s: Sequence[float]) -> int:
        """From anywhere between two neighbours, so that no value comes again and again."""
        index, share = divmod(self._random.uniform(0, len(sorted_s) - 1), 1)
        low, high = sorted_s[int(index)], sorted_s[min(int(index) + 1, len(sorted_s) - 1)]
        return to_ns(low + share * (high - low))
