"""Turns the task's events, and a random schedule for syncing, into pulses on the boards."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from typing import NoReturn

from looprig.alarm import now_ns
from looprig.core.random import Random
from looprig.engine.engine import Status
from looprig.engine.stage import Event, to_ns
from looprig.experiment.experiment import Experiment
from looprig.experiment.schema import OutputTable
from looprig.live.controller import Controller
from looprig.live.hub import Hub
from looprig.live.valves import Valves

_SYNC = "sync"


class Outputs:
    def __init__(
        self,
        experiment: Experiment,
        hub: Hub,
        boards: Mapping[str, Controller],
        valves: Valves | None,
    ) -> None:
        self._hub = hub
        self._boards, self._valves = boards, valves
        self._tickets = count()
        self._tables: dict[str, list[OutputTable]] = defaultdict(list)
        for table in experiment.file.outputs:
            for event in set(table.on):
                self._tables[event].append(table)
        if self._tables:
            hub.on_event.append(self._mark)

    async def sync(self, table: OutputTable) -> NoReturn:
        """No two runs of the intervals are alike, so another recorder's copy fits in one place.

        For that reason the stream is not the seed's: a resumed session would repeat it.
        """
        assert table.every_s
        random = Random(now_ns(), _SYNC)
        due_ns = now_ns()
        while True:
            due_ns += to_ns(random.uniform(*table.every_s))
            await asyncio.sleep((due_ns - now_ns()) / 1e9)
            if self._hub.engine.status in (Status.RUNNING, Status.PAUSED):
                self._pulse(table, _SYNC, due_ns)

    def _mark(self, event: Event) -> None:
        for table in self._tables.get(event.name, ()):
            self._pulse(table, event.name, event.at_ns)

    def _pulse(self, table: OutputTable, event: str, at_ns: int) -> None:
        board, patience_ns = self._boards[table.board], to_ns(table.expires_ms / 1000)
        if board.drop_ml(table) is None:
            board.pulse(next(self._tickets), table, event, at_ns, at_ns + patience_ns)
        elif self._valves:
            self._valves.give_soon(table, event, at_ns, patience_ns)
