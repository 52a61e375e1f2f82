"""The one way by which a session opens a valve: the ledger first, and then the pulse."""

import asyncio
import logging
from collections.abc import Mapping
from itertools import count

from looprig.experiment.schema import ExperimentFile, OutputTable
from looprig.live.component import Component, Inbox
from looprig.live.devices.board import Board
from looprig.live.devices.budget import Budget
from looprig.record.format.entries import Pulse
from looprig.session.effects import Pour, Recode, StopOutputs
from looprig.session.events import Counted, Halted, Poured
from looprig.session.phases import End
from looprig.session.rewards import PATIENCE_NS
from looprig.system.clock import now_ns

NOT_GIVEN = ("expired", "refused")
_FIRST_TICKET = 1 << 48  # clear of the other outputs'
_log = logging.getLogger(__name__)


class Valves(Component):
    """Every drop counts towards the cap, unless the board reports that the valve did not open."""

    takes = (Pour, Pulse, Recode, StopOutputs)

    def __init__(
        self, file: ExperimentFile, budget: Budget, boards: Mapping[str, Board], inbox: Inbox
    ) -> None:
        self._reward_valve = file.reward and file.reward.valve
        self._budget, self._boards, self._inbox = budget, boards, inbox
        self._is_shut = False
        self._tickets = count(_FIRST_TICKET)
        self._awaited: dict[int, tuple[asyncio.Future[str], int | None]] = {}
        self._charging = 0

    async def start(self) -> None:
        self._inbox.tell(Counted(self._budget.given_ml))

    def take(self, message: Pour | Pulse | Recode | StopOutputs) -> None:
        match message:
            case Pour():
                self._inbox.spawn(self._pour(message))
            case Pulse():
                self._settle(message)
            case Recode():
                self._follow(self._budget.correct_codes(message.codes))
            case StopOutputs():
                self._is_shut = True

    async def close(self, end_ns: int) -> None:
        """Waits for the ledger, so that the last step's drops are given."""
        await asyncio.sleep(0)
        while self._charging and not self._is_shut:
            await asyncio.sleep(0.01)
        self._is_shut = True

    async def give(self, table: OutputTable, cause: str, at_ns: int, patience_ns: int) -> str:
        """Gives the pulse's outcome. At the cap it is refused, and the task ends.

        The time that the ledger takes does not count against the pulse's patience.
        """
        ml, asked_ns = self._boards[table.board].drop_ml(table), now_ns()
        assert ml
        if self._is_shut:
            return "refused"
        self._charging += 1
        try:
            dose = await self._budget.charge(ml, f"{table.board}.{table.output}", cause)
        finally:
            self._charging -= 1
        if dose is None:
            self._reach_cap()
        elif self._is_shut:
            self._follow(self._budget.refund(dose))
        else:
            expires_ns = at_ns + patience_ns + now_ns() - asked_ns
            outcome = self._pulse(table, cause, at_ns, expires_ns, dose)
            self._inbox.tell(Counted(self._budget.given_ml))
            return await outcome
        return "refused"

    async def _pour(self, pour: Pour) -> None:
        table, since_ns = self._reward_valve, pour.owed_since_ns
        assert table
        if pour.is_flush and not self._is_shut:
            outcome = await self._pulse(table, pour.cause, since_ns, since_ns + PATIENCE_NS, None)
        else:
            outcome = await self.give(table, pour.cause, since_ns, PATIENCE_NS)
        self._inbox.tell(Poured(was_given=outcome not in NOT_GIVEN))

    def _pulse(
        self, table: OutputTable, cause: str, at_ns: int, expires_ns: int, dose: int | None
    ) -> "asyncio.Future[str]":
        ticket, outcome = next(self._tickets), asyncio.get_running_loop().create_future()
        self._awaited[ticket] = outcome, dose
        self._boards[table.board].add_pulse(ticket, table, cause, at_ns, expires_ns)
        self._boards[table.board].send_pulses()
        return outcome

    def _settle(self, pulse: Pulse) -> None:
        if pulse.ticket in self._awaited:
            awaited, dose = self._awaited.pop(pulse.ticket)
            if dose is not None and pulse.outcome in NOT_GIVEN:
                self._follow(self._budget.refund(dose))
            if not awaited.done():
                awaited.set_result(pulse.outcome)

    def _reach_cap(self) -> None:
        if not self._is_shut:
            self._is_shut = True
            _log.warning("The cap is reached: %s.", self._budget.describe_cap())
            self._inbox.tell(Halted(End.CAP))

    def _follow(self, writing: "asyncio.Future[None]") -> None:
        async def count_when_written() -> None:
            await writing
            self._inbox.tell(Counted(self._budget.given_ml))

        self._inbox.spawn(count_when_written())
