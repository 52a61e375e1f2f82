"""The one way by which a session opens a valve: the ledger first, and then the pulse."""

import asyncio
import logging
from collections.abc import Mapping
from itertools import count
from typing import Any

from looprig.alarm import now_ns
from looprig.experiment.schema import OutputTable
from looprig.live.budget import Budget
from looprig.live.controller import Controller
from looprig.live.supervisor import Supervisor

CAP_REACHED = "ended at its cap of reward"
FLUSH = "flush"
NOT_GIVEN = ("expired", "refused")
_FIRST_TICKET = 1 << 48  # clear of the other outputs'
_log = logging.getLogger(__name__)


class Valves:
    """Every drop counts towards the cap, unless the board reports that the valve did not open."""

    def __init__(
        self, budget: Budget, boards: Mapping[str, Controller], supervisor: Supervisor
    ) -> None:
        self.budget = budget
        self.is_shut = False
        self._boards, self._supervisor = boards, supervisor
        self._tickets = count(_FIRST_TICKET)
        self._awaited: dict[int, tuple[asyncio.Future[str], int | None]] = {}
        self._jobs: set[asyncio.Task[Any]] = set()
        self._charging = 0
        for board in boards.values():
            board.on_outcome.append(self._settle)

    @property
    def is_busy(self) -> bool:
        return self._charging > 0

    def panel(self) -> dict[str, Any]:
        return {"reward": f"{self.budget.given_ml:.2f} of {self.budget.cap_ml:g} ml"}

    def give_soon(self, table: OutputTable, cause: str, at_ns: int, patience_ns: int) -> None:
        self._keep(self._supervisor.watch(self.give(table, cause, at_ns, patience_ns)))

    def correct_codes(self, codes: Mapping[int, str]) -> None:
        self._follow(self.budget.correct_codes(codes))

    async def give(self, table: OutputTable, cause: str, at_ns: int, patience_ns: int) -> str:
        """Gives the pulse's outcome. At the cap it is refused, and the session ends.

        The time that the ledger takes does not count against the pulse's patience.
        """
        ml, asked_ns = self._boards[table.board].drop_ml(table), now_ns()
        assert ml
        if self.is_shut:
            return "refused"
        self._charging += 1
        try:
            dose = await self.budget.charge(ml, f"{table.board}.{table.output}", cause)
        finally:
            self._charging -= 1
        if dose is None:
            self._reach_cap()
        elif self.is_shut:
            self._follow(self.budget.refund(dose))
        else:
            expires_ns = at_ns + patience_ns + now_ns() - asked_ns
            return await self._pulse(table, cause, at_ns, expires_ns, dose)
        return "refused"

    async def flush(self, table: OutputTable, patience_ns: int) -> None:
        """One pulse that does not count."""
        await self._pulse(table, FLUSH, now_ns(), now_ns() + patience_ns, None)

    def _pulse(
        self, table: OutputTable, cause: str, at_ns: int, expires_ns: int, dose: int | None
    ) -> "asyncio.Future[str]":
        ticket, outcome = next(self._tickets), asyncio.get_running_loop().create_future()
        self._awaited[ticket] = outcome, dose
        self._boards[table.board].pulse(ticket, table, cause, at_ns, expires_ns)
        return outcome

    def _settle(self, ticket: int, outcome: str) -> None:
        if ticket in self._awaited:
            awaited, dose = self._awaited.pop(ticket)
            if dose is not None and outcome in NOT_GIVEN:
                self._follow(self.budget.refund(dose))
            if not awaited.done():
                awaited.set_result(outcome)

    def _reach_cap(self) -> None:
        if not self.is_shut:
            self.is_shut = True
            _log.warning("The cap is reached: %s.", self.budget.describe_cap())
            self._supervisor.end(CAP_REACHED)

    def _follow(self, writing: "asyncio.Future[None]") -> None:
        async def wait() -> None:
            await writing

        self._keep(self._supervisor.watch(wait()))

    def _keep(self, job: asyncio.Task[Any]) -> None:
        self._jobs.add(job)
        job.add_done_callback(self._jobs.discard)
