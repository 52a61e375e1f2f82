"""Limits how many messages one sender may send."""

from looprig.system.clock import now_ns


class Allowance:
    """So many a second in the long run, and a second's worth at once."""

    def __init__(self, per_s: int) -> None:
        self._cost_ns, self._spent_until_ns = 1_000_000_000 // per_s, 0

    def take(self) -> bool:
        """Tells whether one more is allowed now, and if so counts it."""
        time_ns = now_ns()
        if self._spent_until_ns > time_ns + 1_000_000_000:
            return False
        self._spent_until_ns = max(self._spent_until_ns, time_ns) + self._cost_ns
        return True
