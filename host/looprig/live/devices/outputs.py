"""Turns the task's events, and a random schedule for syncing, into pulses on the boards."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from typing import NoReturn

from looprig.core.random import Random
from looprig.engine.stage import to_ns
from looprig.experiment.schema import OutputTable
from looprig.live.component import Component, Inbox, Marked
from looprig.live.devices.board import Board
from looprig.live.devices.valves import Valves
from looprig.session.machine import Session
from looprig.session.phases import UNDER_WAY
from looprig.system.clock import now_ns

_SYNC = "sync"


class Outputs(Component):
    """Serves the experiment's [[outputs]]. Those that are valves go through the ledger."""

    takes = (Marked,)

    def __init__(
        self, session: Session, boards: Mapping[str, Board], valves: Valves | None, inbox: Inbox
    ) -> None:
        self._session, self._boards, self._valves, self._inbox = session, boards, valves, inbox
        self._tickets = count()
        self._tables: dict[str, list[OutputTable]] = defaultdict(list)
        for table in session.experiment.file.outputs:
            for event in set(table.on):
                self._tables[event].append(table)

    async def start(self) -> None:
        for table in self._session.experiment.file.outputs:
            if table.every_s:
                self._inbox.spawn(self._sync(table))

    def take(self, message: Marked) -> None:
        for event in message.events:
            for table in self._tables.get(event.name, ()):
                self._pulse(table, event.name, event.at_ns)
        for board in self._boards.values():
            board.send_pulses()

    async def _sync(self, table: OutputTable) -> NoReturn:
        """No two runs of the intervals are alike, so another recorder's copy fits in one place.

        For that reason the stream is not the seed's: a resumed session would repeat it.
        """
        assert table.every_s
        random = Random(now_ns(), _SYNC)
        due_ns = now_ns()
        while True:
            due_ns += to_ns(random.uniform(*table.every_s))
            await asyncio.sleep((due_ns - now_ns()) / 1e9)
            if self._session.phase in UNDER_WAY:
                self._pulse(table, _SYNC, due_ns)
                self._boards[table.board].send_pulses()

    def _pulse(self, table: OutputTable, event: str, at_ns: int) -> None:
        board, patience_ns = self._boards[table.board], to_ns(table.expires_ms / 1000)
        if board.drop_ml(table) is None:
            board.add_pulse(next(self._tickets), table, event, at_ns, at_ns + patience_ns)
        elif self._valves:
            self._inbox.spawn(self._valves.give(table, event, at_ns, patience_ns))
