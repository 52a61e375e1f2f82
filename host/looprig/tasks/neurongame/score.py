"""The success rate as the game goes on, for the operator."""

TICK_NS = 130_000_000
LEAST_MOVE_PX = 1e-6  # opposite presses cancel


class Score:
    """`counts` are the ticks that are over and came closer to the target, and all that moved."""

    def __init__(self) -> None:
        self.counts = 0, 0
        self._tick, self._approach_px = 0, 0.0

    def add(self, now_ns: int, approach_px: float) -> None:
        """Takes in a move, by how much closer it has brought the cursor to the target."""
        if (tick := now_ns // TICK_NS) != self._tick:
            closer, moves = self.counts
            if abs(self._approach_px) > LEAST_MOVE_PX:
                self.counts = closer + (self._approach_px > 0), moves + 1
            self._tick, self._approach_px = tick, 0
        self._approach_px += approach_px
