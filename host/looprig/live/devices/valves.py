"""The one way by which a session opens a valve: the ledger first, and then the pulse."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from typing import NamedTuple, NoReturn

from msgspec import Struct

from looprig.engine.rig import Drive
from looprig.experiment.schema.file import ExperimentFile
from looprig.experiment.schema.rig import OutputTable
from looprig.live.component import Component, Health, Inbox
from looprig.live.devices.board import Board
from looprig.live.devices.budget import Budget, health_of
from looprig.record.format.entries import Pulse
from looprig.session.effects import Pour, Recode, StopOutputs
from looprig.session.events import Counted, Halted, Poured
from looprig.session.facts import PhaseChange
from looprig.session.parts.rewards import PATIENCE_NS
from looprig.session.phases import UNDER_WAY, End, Phase
from looprig.system.clock import now_ns

NOT_GIVEN = ("expired", "refused")
_RECOUNT_S = 2
_SHORTAGE_S, _MOST_ASKED = 0.05, 20
_log = logging.getLogger(__name__)


class Dose(NamedTuple):
    """An entry of the ledger, for so many drops."""

    number: int
    drop_ml: float
    drops: int


class Shortage(Struct, frozen=True):
    """A drop does not fit the cap. Reflexes are to give back what they hold in stock."""


class Valves(Component):
    """Every drop counts towards the cap, unless the board reports that the valve did not open."""

    takes = (Pour, Pulse, Recode, StopOutputs, PhaseChange)

    def __init__(
        self, file: ExperimentFile, budget: Budget, boards: Mapping[str, Board], inbox: Inbox
    ) -> None:
        self._reward_valve = file.reward and file.reward.valve
        self._budget, self._boards, self._inbox = budget, boards, inbox
        self._is_shut = self._is_over = False
        self._ledger_turn = asyncio.Lock()
        self._awaited: dict[int, tuple[asyncio.Future[Pulse], Dose | None]] = {}
        self._opened: dict[tuple[str, str], tuple[Dose, int]] = {}  # and since when
        self._stocks: set[Dose] = set()  # of the reflexes that are armed for several drops
        self._charging = 0

    async def start(self) -> None:
        self._inbox.tell(Counted(self._budget.given_ml))
        self._inbox.spawn(self._recount())

    def health(self) -> Iterator[Health]:
        return health_of(self._budget.intake, self._is_over)

    def take(self, message: Pour | Pulse | Recode | StopOutputs | PhaseChange) -> None:
        match message:
            case Pour():
                self._inbox.spawn(self._pour(message))
            case Pulse():
                self._take_outcome(message)
            case Recode():
                self._follow(self._budget.correct_codes(message.codes))
            case StopOutputs():
                self._is_shut = True
            case PhaseChange():
                self._is_over = message.phase not in (Phase.LOBBY, *UNDER_WAY)

    async def close(self, end_ns: int) -> None:
        """Waits for the ledger, so that the last step's drops are given."""
        await asyncio.sleep(0)
        while self._charging and not self._is_shut:
            await asyncio.sleep(0.01)
        self._is_shut = True

    async def give(self, table: OutputTable, drive: Drive, cause: str, patience_ns: int) -> str:
        """Gives the outcome. At the cap it is refused, and the task ends.

        The time that the ledger takes does not count against the patience.
        """
        sender, asked_ns, dose = self._boards[table.board].sender, now_ns(), None
        if ml := sender.setting_for(table, drive).ml:
            if (dose := await self.reserve(table, ml, cause)) is None:
                if drive.output:  # the task's own; the session accounts for the drops that it owes
                    sender.record_refusal(table, drive, cause)
                return "refused"
        else:
            async with self._ledger_turn:  # so that shutting a valve cannot overtake its opening
                pass
        expires_ns = drive.at_ns + patience_ns + now_ns() - asked_ns
        reported = self._send(table, drive, cause, expires_ns, dose)
        if drive.action == "set":
            await self._count_time_open(table, dose, reported)
        return (await reported).outcome

    async def reserve(
        self, table: OutputTable, ml: float, cause: str, drops: int = 1
    ) -> Dose | None:
        """Takes up to so many drops from the cap. If not even one fits, the task ends.

        First it waits for what others have taken and may not need.
        """
        self._charging += 1
        try:
            dose, asked = await self._charge(table, ml, cause, drops), 0
            while not (dose or self._is_shut) and self._may_free_some(asked):
                self._inbox.announce(Shortage())
                await asyncio.sleep(_SHORTAGE_S)
                dose, asked = await self._charge(table, ml, cause, drops), asked + 1
        finally:
            self._charging -= 1
        if dose is None:
            self._reach_cap(ml)
            return None
        if self._is_shut:
            self.settle(dose, 0)
            return None
        self._inbox.tell(Counted(self._budget.given_ml))
        if dose.drops > 1:
            self._stocks.add(dose)
        return dose

    def settle(self, dose: Dose, drops_given: float) -> None:
        """Gives back to the cap what the board has not given."""
        self._stocks.discard(dose)
        if drops_given < dose.drops:
            self._follow(self._budget.reduce(dose.number, drops_given * dose.drop_ml))

    async def _charge(self, table: OutputTable, ml: float, cause: str, drops: int) -> Dose | None:
        """A stock of drops takes half of the room at most."""
        async with self._ledger_turn:
            if self._is_shut:
                return None
            drops = max(1, min(drops, self._budget.room_for(ml) // 2))
            number = await self._budget.charge(drops * ml, f"{table.board}.{table.output}", cause)
        return None if number is None else Dose(number, ml, drops)

    def _may_free_some(self, asked: int) -> bool:
        """A pulse may yet expire. A reflex gives back its stock, if its board answers."""
        has_pulses = any(dose for _, dose in self._awaited.values())
        return has_pulses or (asked < _MOST_ASKED and bool(self._stocks))

    async def _pour(self, pour: Pour) -> None:
        table, drive = self._reward_valve, Drive("reward", "", pour.owed_since_ns)
        assert table
        if pour.is_flush and not self._is_shut:
            expires_ns = drive.at_ns + PATIENCE_NS
            outcome = (await self._send(table, drive, pour.cause, expires_ns, None)).outcome
        else:
            outcome = await self.give(table, drive, pour.cause, PATIENCE_NS)
        self._inbox.tell(Poured(was_given=outcome not in NOT_GIVEN))

    def _send(
        self, table: OutputTable, drive: Drive, cause: str, expires_ns: int, dose: Dose | None
    ) -> "asyncio.Future[Pulse]":
        sender = self._boards[table.board].sender
        reported = asyncio.get_running_loop().create_future()
        self._awaited[sender.add(table, drive, cause, expires_ns)] = reported, dose
        sender.send()
        return reported

    def _take_outcome(self, pulse: Pulse) -> None:
        if pulse.ticket in self._awaited:
            awaited, dose = self._awaited.pop(pulse.ticket)
            if dose and pulse.outcome in NOT_GIVEN:
                self.settle(dose, 0)
            if not awaited.done():
                awaited.set_result(pulse)

    async def _count_time_open(
        self, table: OutputTable, dose: Dose | None, reported: "asyncio.Future[Pulse]"
    ) -> None:
        """A valve that is set open counts for its longest, until the board says when it shut."""
        pulse, place = await reported, (table.board, table.output)
        description = self._boards[table.board].sender.description
        if pulse.outcome != "fired" or description is None:
            return
        if dose:
            self._opened[place] = dose, pulse.time_ns - pulse.error_ns
        elif place in self._opened:
            dose, opened_ns = self._opened.pop(place)
            longest_us = description.limits_of(table.output).longest_us
            self.settle(dose, (pulse.time_ns + pulse.error_ns - opened_ns) / 1000 / longest_us)

    async def _recount(self) -> NoReturn:
        while True:
            before_ml = self._budget.given_ml
            await asyncio.sleep(_RECOUNT_S)
            await self._budget.recount()
            if self._budget.given_ml != before_ml:
                self._inbox.tell(Counted(self._budget.given_ml))

    def _reach_cap(self, ml: float) -> None:
        if not self._is_shut:
            self._is_shut = True
            _log.warning("The cap is reached: it has no room for %.4g ml more.", ml)
            self._inbox.tell(Halted(End.CAP))

    def _follow(self, writing: "asyncio.Future[None]") -> None:
        async def count_when_written() -> None:
            await writing
            self._inbox.tell(Counted(self._budget.given_ml))

        self._inbox.spawn(count_when_written())
