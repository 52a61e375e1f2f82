"""Gives the drops that a task earns, one pulse each, and those that the operator gives by hand."""

import asyncio
import logging
from collections import deque
from typing import Any, NoReturn

from looprig.alarm import now_ns
from looprig.engine.engine import Status
from looprig.engine.stage import REWARD, Event, to_ns
from looprig.errors import InputError
from looprig.experiment.schema import OutputTable
from looprig.live.controller import Controller
from looprig.live.desk import Desk
from looprig.live.hub import Hub
from looprig.live.valves import NOT_GIVEN, Valves
from looprig.wire.link import Phase

_BY_HAND = "manual"
_FLUSH_PULSES = 20
_LEAST_INTERVAL_S = 0.1
_PATIENCE_NS = to_ns(60)
_log = logging.getLogger(__name__)


class Rewards:
    """Drops wait here, and go to the valve one at a time."""

    def __init__(
        self, table: OutputTable, valves: Valves, board: Controller, hub: Hub, desk: Desk
    ) -> None:
        self._table, self._valves, self._board, self._hub = table, valves, board, hub
        self._owed: deque[tuple[str, int]] = deque()  # why, and since when
        self._forgone = self._flushes = 0
        self._has_work = asyncio.Event()
        hub.on_event.append(self._earn)
        desk.commands |= {"reward": self._give_by_hand, "flush": self._flush}

    @property
    def is_busy(self) -> bool:
        return bool(self._owed) and self._can_give

    @property
    def _can_give(self) -> bool:
        return self._board.connection.link.phase is Phase.OPEN and not self._valves.is_shut

    def panel(self) -> dict[str, Any]:
        return {"can_give_drops": True}

    async def run(self) -> NoReturn:
        while True:
            await self._has_work.wait()
            await asyncio.gather(self._serve_one(), asyncio.sleep(_LEAST_INTERVAL_S))
            if not (self._owed or self._flushes):
                self._has_work.clear()

    def stop(self) -> None:
        if forgone := self._forgone + len(self._owed):
            _log.warning("%d drops were earned, and not given.", forgone)
        self._owed = deque()  # a new one, to which a drop that is under way cannot come back
        self._forgone = self._flushes = 0

    async def _serve_one(self) -> None:
        owed = self._owed
        while owed and owed[0][1] < now_ns() - _PATIENCE_NS:
            owed.popleft()
            self._forgone += 1
        if self._hub.engine.status is Status.RUNNING:
            self._flushes = 0
        if owed and self._can_give:
            drop = owed.popleft()
            if await self._valves.give(self._table, *drop, _PATIENCE_NS) in NOT_GIVEN:
                owed.appendleft(drop)
        elif self._flushes and self._can_give:
            self._flushes -= 1
            await self._valves.flush(self._table, _PATIENCE_NS)

    def _owe(self, cause: str, since_ns: int) -> None:
        self._owed.append((cause, since_ns))
        self._has_work.set()

    def _earn(self, event: Event) -> None:
        if event.name == REWARD:
            self._owe(REWARD, event.at_ns)

    def _give_by_hand(self, *_: object) -> None:
        self._check_board()
        budget = self._valves.budget
        if not budget.has_room_for((len(self._owed) + 1) * (self._table.drop_ml or 0)):
            raise InputError(f"That would be more than the cap: {budget.describe_cap()}.")
        self._owe(_BY_HAND, now_ns())

    def _flush(self, *_: object) -> None:
        self._check_board()
        if self._hub.engine.status is Status.RUNNING:
            raise InputError("Pause the session first: a flush does not count towards the cap.")
        self._flushes = _FLUSH_PULSES
        self._has_work.set()
        _log.info("Flushing with %d drops.", _FLUSH_PULSES)

    def _check_board(self) -> None:
        if not self._can_give:
            raise InputError("The valve's board is not there, or the session is over.")
