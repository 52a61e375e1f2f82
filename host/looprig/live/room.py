"""Connects all that surrounds a session's hub: boards, pages, the operator and the network."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack, suppress

from looprig.alarm import now_ns
from looprig.engine.engine import Status
from looprig.engine.inputs import Stop
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.seats import RemoteSeat
from looprig.live.broker import Address
from looprig.live.budget import Budget
from looprig.live.closing import Closing
from looprig.live.console import Console
from looprig.live.controller import Controller
from looprig.live.desk import ENDED_BY_OPERATOR, Desk
from looprig.live.hub import Hub
from looprig.live.lsl import Streams, check_lsl
from looprig.live.markers import Markers
from looprig.live.outputs import Outputs
from looprig.live.remote import Remotes
from looprig.live.rewards import Rewards
from looprig.live.roster import SCREEN, Roster
from looprig.live.screens import Screens
from looprig.live.supervisor import FINISHED, Supervisor
from looprig.live.usher import Usher
from looprig.live.valves import CAP_REACHED, Valves
from looprig.live.web import Server, Site
from looprig.record.format.entries import Answer, Order
from looprig.wire.link import Phase

_EARNED_ENDS = (FINISHED, CAP_REACHED)
GOOD_ENDS = (*_EARNED_ENDS, ENDED_BY_OPERATOR)
_log = logging.getLogger(__name__)


class Room:
    """Its methods are called once each, in their order here."""

    def __init__(
        self,
        experiment: Experiment,
        hub: Hub,
        site: Site,
        supervisor: Supervisor,
        headless: bool,
        budget: Budget | None,
    ) -> None:
        self._experiment, self._hub, self._supervisor = experiment, hub, supervisor
        self.roster = roster = Roster(experiment, hub, headless)
        self._server = server = Server(site)
        self._boards = {
            name: Controller(experiment, name, hub, roster, supervisor.end_for_input)
            for name in experiment.file.boards
        }
        self._valves = budget and Valves(budget, self._boards, supervisor)
        self._outputs = Outputs(experiment, hub, self._boards, self._valves)
        self.screens = Screens(experiment, server, hub, roster)
        usher = Usher(experiment, hub, roster)
        self._desk = Desk(experiment, hub, roster, self._boards, supervisor.end)
        self._closing = Closing(experiment, hub, self._desk, usher)
        self.console = Console(experiment, server, hub, roster, self._desk, usher, self.screens)
        self.console.panels.append(self._closing.panel)
        self.console.devices += (board.health for board in self._boards.values())
        self._guests = AsyncExitStack()
        self._rewards: Rewards | None = None

    def restore(self, kept: Iterable[Order | Answer]) -> None:
        """Takes over what holds from before a resumption, if there was one."""
        for it in kept:
            if isinstance(it, Answer):
                self._closing.answer(it.seat, it.question, it.answer)
            else:
                with suppress(InputError):  # the seat may be an agent's now
                    self._desk.obey(it.command, it.seat, it.text)
        if not (self._valves and (reward := self._experiment.file.reward)):
            return
        self.console.panels.append(self._valves.panel)
        self._desk.on_codes = self._valves.correct_codes
        if valve := reward.valve:
            board = self._boards[valve.board]
            self._rewards = Rewards(valve, self._valves, board, self._hub, self._desk)
            self.console.panels.append(self._rewards.panel)
            self._supervisor.work(self._rewards.run())

    async def open(
        self, stack: AsyncExitStack, broker: Callable[[], Address], is_open: bool
    ) -> None:
        """`is_open` says that other computers can reach the broker."""
        experiment, console, work = self._experiment, self.console, self._supervisor.work
        for board in self._boards.values():
            work(board.maintain())
        for table in experiment.file.outputs:
            if table.every_s:
                work(self._outputs.sync(table))
        await stack.enter_async_context(self._guests)
        if any(isinstance(seat, RemoteSeat) for seat in experiment.seats):
            remotes = Remotes(experiment, broker, is_open, self._hub, self.roster)
            work(remotes.run())
            self._guests.callback(remotes.record_refusals)
            console.devices.append(remotes.health)
            console.remote_tokens = remotes.tokens
        uses_lsl, lsl = check_lsl(experiment), experiment.file.lsl
        if lsl.markers:
            self._hub.on_step.append(Markers(experiment.file.rig, lsl.presses).send)
        if uses_lsl:
            streams = Streams(experiment, self._hub, self.roster, self.screens)
            self._guests.push_async_callback(streams.close)
            console.devices.append(streams.health)
        await self._server.start()

    def begin(self) -> None:
        is_over = self._hub.engine.status is Status.ENDED  # it was resumed for its closing
        self._supervisor.work(self._finish_with_a_screen() if is_over else self._remind())
        self.roster.open()

    async def close(self, has_played: bool) -> None:
        reason, end_ns = self._supervisor.reason, now_ns()
        connections = [board.connection for board in self._boards.values()]
        self._hub.apply(Stop(reason))
        if reason in _EARNED_ENDS:
            await self._supervisor.after_the_end(self._give_what_was_earned())
        if self._valves:
            self._valves.is_shut = True
        if self._rewards:
            self._rewards.stop()
        for connection in connections:
            connection.link.pulses.withdraw(now_ns())
            connection.flush()
        if has_played and reason in GOOD_ENDS and self.screens.pages and self._experiment.people:
            await self._supervisor.after_the_end(self._closing.run())
            end_ns = now_ns()
        if has_played:
            self._closing.leave_debriefing()
        await asyncio.gather(*(connection.finish(end_ns) for connection in connections))
        self._supervisor.dismiss_workers()
        await self._guests.aclose()
        self.screens.finish(end_ns)
        await self._server.close()

    async def _give_what_was_earned(self) -> None:
        links = [board.connection.link for board in self._boards.values()]
        await asyncio.sleep(0)  # the last step's drops reach the valves
        while any(it and it.is_busy for it in (self._rewards, self._valves)) or any(
            link.phase is Phase.OPEN and link.pulses.queues for link in links
        ):
            await asyncio.sleep(0.01)

    async def _remind(self) -> None:
        told: list[str] = []
        while self._hub.engine.status is Status.WAITING:
            await asyncio.sleep(2)
            missing = self.roster.missing
            if missing and missing != told and self._hub.engine.status is Status.WAITING:
                told = missing
                _log.info("Waiting for %s.", ", ".join(told))

    async def _finish_with_a_screen(self) -> None:
        _log.info("The task is finished. The closing begins once the screen is open.")
        while SCREEN not in self.roster.present:
            await asyncio.sleep(0.1)
        self._supervisor.end(FINISHED)
