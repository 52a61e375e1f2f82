"""Many boards that take little of the processor: the C firmware's core, behind ptys."""

import os
from contextlib import ExitStack

import numpy as np
import pandas as pd

from looprig.boards.virtual.cables import open_pty
from looprig.system.clock import now_ns

BUTTONS = 8
_COLUMNS = ["edge_ns", "board", "button", "value", "given_ns", "written_ns"]


class Fleet(ExitStack):
    """It works only during `wait` and `run_until`. An edge keeps its time if its board is late."""

    def __init__(self, count: int) -> None:
        super().__init__()
        ptys = [open_pty() for _ in range(count)]
        from looprig.bench._native import ffi, lib  # which is built only where there are ptys

        for board_end, host_end, _ in ptys:
            os.set_blocking(board_end, False)
            self.callback(os.close, board_end)
            self.callback(os.close, host_end)
        self.ports = [port for _, _, port in ptys]
        self._ffi, self._lib, self._started_ns = ffi, lib, now_ns()
        native = lib.lr_fleet_new([pty[0] for pty in ptys], count, self._started_ns)
        if not native:
            raise MemoryError
        self._native = ffi.gc(native, lib.lr_fleet_free)
        self._edges = np.zeros((0, len(_COLUMNS)), np.int64)

    def plan(self, after_ns: np.ndarray, seats: np.ndarray) -> int:
        """At each of these times from now, which it returns, an edge turns a seat's button over."""
        values = 1 - pd.Series(seats).groupby(seats).cumcount().to_numpy() % 2
        never = np.zeros(len(seats), np.int64)
        edges = np.column_stack([after_ns, *np.divmod(seats, BUTTONS), values, never, never])
        self._edges = np.ascontiguousarray(edges, np.int64)
        self._edges[:, 0] += (began_ns := now_ns() + 20 * len(seats))  # time to add this
        native_edges = self._ffi.from_buffer("lr_fleet_edge[]", self._edges)
        self._lib.lr_fleet_plan(self._native, native_edges, len(seats))
        return began_ns

    def run_until(self, until_ns: int) -> None:
        """In short turns, so that Ctrl-C is heard."""
        while now_ns() < until_ns:
            self._lib.lr_fleet_run(self._native, min(until_ns, now_ns() + 100_000_000))

    def wait(self, seconds: float) -> None:
        """Keeps the boards running for so long."""
        self.run_until(now_ns() + round(seconds * 1e9))

    def table(self) -> pd.DataFrame:
        """A row for each edge: when it was due, given to its board and written, and its stamp."""
        edges = pd.DataFrame(self._edges, columns=_COLUMNS)
        return edges.assign(
            seat=BUTTONS * edges["board"] + edges["button"],
            device_us=(edges["edge_ns"] - self._started_ns) // 1000,
            written_ns=edges["written_ns"].where(edges["written_ns"] > 0),
        )
