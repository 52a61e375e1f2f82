"""Starts the session under test, and gathers what it measured."""

import json
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from looprig.bench.parts.host import TRACE_COLUMNS
from looprig.errors import InputError
from looprig.experiment.paradigm import find_paradigm, main_task
from looprig.live.mqtt.broker import Address
from looprig.system.children import Child, dismiss, read_line, spawn_module
from looprig.system.network import free_port

RIG = "bench"
_PATIENCE_S = 120

Wait = Callable[[float], None]


def line_from(child: Child, wait: Wait) -> str | None:
    """None if it ends, or takes too long."""
    lines: list[str | None] = []
    threading.Thread(target=lambda: lines.append(read_line(child)), daemon=True).start()
    give_up = time.monotonic() + _PATIENCE_S
    while not lines and time.monotonic() < give_up:
        wait(0.02)
    return lines[0] if lines else None


def endless_experiment(
    boards: Mapping[str, Mapping[str, Any]], seats: list[tuple[str, int]], agents: int
) -> dict[str, Any]:
    """A trial that never ends, with people on these boards and buttons, and then the agents."""
    task = main_task()
    paradigm = find_paradigm(task)
    tables: list[dict[str, Any]] = [{"board": board, "button": button} for board, button in seats]
    if agents := max(agents, paradigm.task.seat_counts[0] - len(seats)):
        tables.append({"agent": paradigm.first_agent, "count": agents})
    return {
        "task": task,
        "rig": RIG,
        "settings": dict(paradigm.endless),
        "session": {"late_after_s": 60},  # a slow press must be measured, not set aside
        "boards": boards,
        "seats": tables,
    }


class SessionUnderTest:
    """`wait` passes some seconds, and keeps any virtual boards running meanwhile."""

    def __init__(self, folder: Path, plan: dict[str, Any], wait: Wait) -> None:
        self.record = folder / "s.mcap"
        self.url = f"http://127.0.0.1:{plan['web_port']}/"
        self._folder, self._wait = folder, wait
        (folder / "plan.json").write_text(json.dumps(plan), encoding="utf-8")
        self.child = spawn_module("looprig.bench.parts.host", str(folder))

    def expect(self, wanted: str) -> None:
        """Waits for this line from the session. Any other line is its error, and is raised."""
        if (line := line_from(self.child, self._wait)) != wanted:
            raise InputError(line or "the session under test does not answer")

    def usage(self) -> tuple[float, int]:
        """The processor seconds and the bytes of memory of the host and its recorder together."""
        both = self._processes
        return sum(sum(process.cpu_times()[:2]) for process in both), sum(
            process.memory_info().rss for process in both
        )

    @cached_property
    def _processes(self) -> list[psutil.Process]:
        """Finding children takes milliseconds, for which no stimulus should wait."""
        host = psutil.Process(self.child.pid)
        return [host, *host.children()]

    def stop(self) -> pd.DataFrame:
        """Ends the session, and returns a row for each edge that it took."""
        assert self.child.stdin
        self.child.stdin.close()
        self.expect("")
        self.child.wait()
        rows = np.fromfile(self._folder / "trace", dtype=np.int64).reshape(-1, len(TRACE_COLUMNS))
        return pd.DataFrame(rows, columns=TRACE_COLUMNS)


@contextmanager
def session_under_test(
    experiment: dict[str, Any],
    broker: Address,
    wait: Wait = time.sleep,
    *,
    headless: bool = True,
    origin: str = "the bench",
) -> Iterator[SessionUnderTest]:
    """Runs the session in a process of its own, with its files in a temporary folder."""
    plan = {"experiment": experiment, "broker": str(broker), "headless": headless, "origin": origin}
    with tempfile.TemporaryDirectory(prefix="looprig-") as folder:
        session = SessionUnderTest(Path(folder), plan | {"web_port": free_port()}, wait)
        try:
            session.expect("playing")
            wait(0.5)
            yield session
        finally:
            dismiss(session.child, patience_s=10)
