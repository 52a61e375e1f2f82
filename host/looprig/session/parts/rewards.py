"""The drops that a session owes, and the budget that they come out of.

The ledger has the last word on the cap, since other sessions may draw on the same budget.
"""

from collections import deque
from collections.abc import Iterator

from looprig.engine.stage import to_ns
from looprig.experiment.schema.rig import RewardTable
from looprig.session.effects import Effect, Pour, Tell
from looprig.session.events import Poured
from looprig.session.sources import Source, SourceKind

BY_HAND, FLUSH = "manual", "flush"
FLUSH_PULSES = 20
PATIENCE_NS = to_ns(60)
"""A drop that could not be given within this time would reward something else."""
_LEAST_INTERVAL_NS = to_ns(0.1)
ROUNDING_ML = 1e-9


class Rewards:
    """Drops wait here, and go to the valve one at a time. `valve` is its board, if there is one."""

    def __init__(self, table: RewardTable | None) -> None:
        self.table = table
        self.valve = Source(SourceKind.BOARD, table.board) if table and table.board else None
        self.given_ml = 0.0
        self.owed: deque[Pour] = deque()
        self.flushes = 0
        self.due_ns: int | None = None
        self.is_stopped = False
        self._under_way: Pour | None = None
        self._free_ns = 0
        self._forgone = 0

    @property
    def has_room(self) -> bool:
        """Whether the budget has a drop beyond those that are owed."""
        assert self.table
        drops = len(self.owed) + 1
        return self.given_ml + drops * (self.table.drop_ml or 0) <= self.table.cap_ml + ROUNDING_ML

    @property
    def is_busy(self) -> bool:
        """Whether a drop waits, or is on its way."""
        return bool(self.owed or self._under_way) and not self.is_stopped

    def owe(self, cause: str, since_ns: int) -> None:
        """Adds a drop to those that wait."""
        if self.valve and not self.is_stopped:
            self.owed.append(Pour(cause, since_ns))

    def settle(self, poured: Poured) -> None:
        """A drop that the valve did not give is owed again."""
        drop, self._under_way = self._under_way, None
        if drop and not (poured.was_given or drop.is_flush or self.is_stopped):
            self.owed.appendleft(drop)

    def advance(self, time_ns: int, can_pour: bool) -> Iterator[Pour]:
        """The next drop, if it is time for one."""
        while self.owed and self.owed[0].owed_since_ns < time_ns - PATIENCE_NS:
            self.owed.popleft()
            self._forgone += 1
        self.due_ns = None
        if self._under_way or not can_pour or not (self.owed or self.flushes):
            return
        if time_ns < self._free_ns:
            self.due_ns = self._free_ns
            return
        if self.owed:
            self._under_way = self.owed.popleft()
        else:
            self.flushes -= 1
            self._under_way = Pour(FLUSH, time_ns, is_flush=True)
        self._free_ns = time_ns + _LEAST_INTERVAL_NS
        yield self._under_way

    def stop(self) -> Iterator[Effect]:
        """Gives no more, and says how many that leaves out."""
        if forgone := self._forgone + len(self.owed):
            yield Tell(f"{forgone} drops were earned, and not given.", is_warning=True)
        self.owed.clear()
        self.is_stopped, self.flushes, self._forgone, self.due_ns = True, 0, 0, None
