"""Keeps the boards' reflexes as the task wants them. While it does not run, it wants none."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from looprig.boards.rig import check_reflex
from looprig.boards.settings import Setting
from looprig.engine import inputs
from looprig.engine.engine import RUNNING, Engine, Step
from looprig.engine.rig import Armed, Drive
from looprig.engine.stage import to_ns
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.schema.rig import OutputTable
from looprig.live.component import Component, Inbox
from looprig.live.devices.board import Board, BoardOpened
from looprig.live.devices.valves import Dose, Shortage, Valves
from looprig.system.clock import now_ns
from looprig.wire.commands import Trigger
from looprig.wire.messages import ENDLESS
from looprig.wire.news import Disarmed, Reflexed

_MOST_DROPS = 10  # that one arming takes from the cap, so that a crash costs the subject little
_PATIENCE_NS = to_ns(1)
_RETRY_S = 0.05
_CAUSE = "reflex"


@dataclass
class _Arming:
    """One stay of a reflex on its board. It has no `ticket` while it waits for the ledger."""

    number: int
    drive: Drive
    table: OutputTable
    setting: Setting
    ticket: int | None = None
    dose: Dose | None = None
    times: int = 0
    acted: int = 0


class Reflexes(Component):
    """A reflex that is off its board, and still wanted, is armed again for its remaining times."""

    takes = (Step, Reflexed, Disarmed, BoardOpened, Shortage)

    def __init__(
        self,
        experiment: Experiment,
        engine: Engine,
        boards: Mapping[str, Board],
        valves: Valves | None,
        inbox: Inbox,
    ) -> None:
        self._experiment, self._engine, self._boards = experiment, engine, boards
        self._valves, self._inbox = valves, inbox
        self._armings: dict[int, _Arming] = {}  # by the reflex's number
        self._status = engine.status

    def take(self, message: Step | Reflexed | Disarmed | BoardOpened | Shortage) -> None:
        match message:
            case Step() if not message.drives and self._engine.status is self._status:
                pass
            case Step() | BoardOpened():
                self._follow_the_task()
            case Shortage():  # each is then armed again, for fewer
                for arming in self._armings.values():
                    if arming.dose and arming.ticket is not None and arming.times > 1:
                        self._boards[arming.table.board].sender.disarm(arming.ticket)
            case Reflexed() | Disarmed():
                arming = next(
                    other for other in self._armings.values() if other.ticket == message.ticket
                )
                if isinstance(message, Reflexed):
                    self._take_action(arming, message)
                else:
                    self._take_end(arming, message.is_counted)

    async def close(self, end_ns: int) -> None:
        """Waits for the boards to tell how much each reflex has given, and for the ledger."""
        for _ in range(100):
            if not any(
                self._boards[arming.table.board].is_present for arming in self._armings.values()
            ):
                return
            await asyncio.sleep(0.01)

    @property
    def _wanted(self) -> Mapping[int, Armed]:
        return self._engine.stage.rig.armed if self._engine.status is RUNNING else {}

    def _follow_the_task(self) -> None:
        self._status, wires = self._engine.status, self._experiment.file.wires
        for number, arming in self._armings.items():
            is_spent = arming.acted == arming.times != ENDLESS
            if number not in self._wanted and arming.ticket is not None and not is_spent:
                self._boards[arming.table.board].sender.disarm(arming.ticket)
        for number, armed in list(self._wanted.items()):
            is_wired = armed.reflex.on in wires and armed.reflex.output in wires
            if is_wired and number not in self._armings:
                self._begin(armed)

    def _begin(self, armed: Armed) -> None:
        reflex = armed.reflex
        table = self._experiment.task_outputs[reflex.output]
        board = self._boards[table.board]
        drive = Drive("arm", reflex.output, now_ns(), reflex=reflex)
        if not (board.is_present and board.sender.description):
            return
        check_reflex(self._experiment, drive)
        arming = _Arming(armed.number, drive, table, board.sender.setting_for(table, drive))
        others = [other for other in self._armings.values() if other.table.board == table.board]
        if len(others) >= (most := board.sender.description.reflexes):
            if all(other.number in self._wanted for other in others):
                raise InputError(
                    f"the task arms more than {most} reflexes on {table.board} at once"
                )
            return  # until one of them has left
        self._armings[armed.number] = arming
        if arming.setting.ml:
            self._inbox.spawn(self._arm_a_valve(arming, armed))
        else:
            self._arm(arming, armed, armed.times_left or ENDLESS)

    async def _arm_a_valve(self, arming: _Arming, armed: Armed) -> None:
        assert self._valves
        drops = min(armed.times_left or _MOST_DROPS, _MOST_DROPS)
        arming.dose = await self._valves.reserve(
            arming.table, arming.setting.ml or 0, _CAUSE, drops
        )
        if arming.dose and arming.number in self._wanted:
            self._arm(arming, armed, arming.dose.drops)
        elif arming.dose:
            self._take_end(arming, is_counted=True)
        else:
            del self._armings[arming.number]

    def _arm(self, arming: _Arming, armed: Armed, times: int) -> None:
        reflex, sender = armed.reflex, self._boards[arming.table.board].sender
        input = self._experiment.file.wires[reflex.on].pin
        trigger = Trigger(input, reflex.edge, round(1e6 * reflex.delay_s), times)
        arming.ticket = sender.arm(arming.table, arming.drive, trigger, now_ns() + _PATIENCE_NS)
        arming.times = times
        sender.send()

    def _take_action(self, arming: _Arming, report: Reflexed) -> None:
        arming.acted += 1
        level = arming.drive.reflex and arming.drive.reflex.level
        action, value = ("pulse", 1) if level is None else ("set", level)
        drive = Drive(action, arming.drive.output, report.time_ns, value)
        sender = self._boards[arming.table.board].sender
        sender.record_done(arming.table, drive, _CAUSE, arming.setting, report, arming.ticket)
        self._inbox.apply(inputs.Reflexed(arming.number))

    def _take_end(self, arming: _Arming, is_counted: bool) -> None:
        """Drops that the board may have given without telling count, for the task too."""
        del self._armings[arming.number]
        if arming.dose and self._valves:
            self._valves.settle(arming.dose, arming.acted if is_counted else arming.dose.drops)
        if arming.ticket is not None and arming.acted != arming.times:
            drive = replace(arming.drive, action="disarm", at_ns=now_ns())
            sender = self._boards[arming.table.board].sender
            sender.record_end(arming.table, drive, arming.ticket, is_counted)
        if arming.dose and not is_counted:
            for _ in range(arming.times - arming.acted):
                self._inbox.apply(inputs.Reflexed(arming.number, is_certain=False))
        was_turned_down = arming.number in self._wanted and not arming.acted
        self._inbox.spawn(self._follow_after(_RETRY_S if was_turned_down else 0))

    async def _follow_after(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        self._follow_the_task()
