"""Drives the boards' outputs: as the task asks, at its events, and at random for syncing."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Mapping
from typing import NoReturn

from msgspec.structs import replace

from looprig.boards.settings import Setting
from looprig.core.random import Random
from looprig.engine.rig import Drive, Rig
from looprig.engine.stage import Event, to_ns
from looprig.experiment.schema.rig import OutputTable
from looprig.live.component import Component, Foreseen, Inbox, Marked
from looprig.live.devices.board import Board, BoardOpened, LevelFell
from looprig.live.devices.sender import Sender
from looprig.live.devices.valves import Valves
from looprig.session.effects import TryOutput
from looprig.session.facts import PhaseChange
from looprig.session.machine import Session
from looprig.session.parts.rewards import PATIENCE_NS
from looprig.session.phases import RUNNING, UNDER_WAY
from looprig.system.clock import now_ns

_SYNC, _TASK, _TRIED, _RESTORED, _SILENCE = "sync", "task", "tried", "restored", "silence"
_LEVEL_PATIENCE_NS = to_ns(1)  # a level that is late is better than none
_TRIED_S = 0.5
_A_PULSE = Drive("pulse", "", 0)


class Outputs(Component):
    """What opens a valve goes through the ledger. A board that lost its levels gets them again."""

    takes = (Marked, Foreseen, TryOutput, BoardOpened, LevelFell, PhaseChange)

    def __init__(
        self,
        session: Session,
        rig: Rig,
        boards: Mapping[str, Board],
        valves: Valves | None,
        inbox: Inbox,
    ) -> None:
        self._session, self._rig, self._boards = session, rig, boards
        self._valves, self._inbox = valves, inbox
        self._wired, file = session.experiment.task_outputs, session.experiment.file
        self._has_begun = False
        self._unsent: set[Sender] = set()  # those that have been given something
        self._sent_ahead: deque[tuple[object, OutputTable]] = deque(maxlen=256)  # by their slides
        self._at_events: dict[str, list[tuple[OutputTable, Drive]]] = defaultdict(list)
        for table in file.outputs:
            for event in set(table.on):
                self._at_events[event].append((table, _A_PULSE))
        if codes := file.event_codes:
            for event, code in codes.events.items():
                self._at_events[event].append((codes.as_output, Drive("code", "", 0, code)))

    async def start(self) -> None:
        for table in self._session.experiment.file.outputs:
            if table.every_s:
                self._inbox.spawn(self._sync(table))

    def take(
        self, message: Marked | Foreseen | TryOutput | BoardOpened | LevelFell | PhaseChange
    ) -> None:
        try:
            match message:
                case Marked():
                    self._take_step(message)
                case Foreseen(event):
                    self._send_ahead(event)
                case TryOutput(board, output):
                    self._try(self._boards[board], output)
                case BoardOpened(board) if self._has_begun:
                    self._restore(board)
                case LevelFell():
                    self._take_fall(message)
                case PhaseChange() if message.phase in RUNNING and not self._has_begun:
                    self._has_begun = True
                    for board in self._boards:  # a resumed task has levels already
                        self._restore(board)
                case _:
                    pass
        finally:
            self._send()

    def _send(self) -> None:
        while self._unsent:
            self._unsent.pop().send()

    def _take_step(self, marked: Marked) -> None:
        for event in marked.events:
            for table, drive in self._at_events.get(event.name, ()):
                if not (event.slide and (event.slide, table) in self._sent_ahead):
                    self._give(table, replace(drive, at_ns=event.at_ns), event.name)
        for drive in marked.drives:
            if drive.action not in ("arm", "disarm") and (table := self._wired.get(drive.output)):
                self._give(table, drive, "reflex" if drive.reflex else _TASK)

    def _send_ahead(self, event: Event) -> None:
        """A board that cannot keep a time, and a valve, have to wait for the event itself."""
        for table, drive in self._at_events.get(event.name, ()):
            sender = self._boards[table.board].sender
            is_new = (event.slide, table) not in self._sent_ahead  # the screen may be open twice
            can_keep_time = sender.description and sender.description.sets
            if is_new and can_keep_time and not sender.setting_for(table, drive).ml:
                self._sent_ahead.append((event.slide, table))
                self._give(table, replace(drive, at_ns=event.at_ns, is_timed=True), event.name)

    def _try(self, board: Board, output: str) -> None:
        """A valve gives a drop, which counts."""
        description, seconds = board.sender.description, None
        tables = (
            table for table in self._session.experiment.all_outputs if table.board == board.name
        )
        plain = OutputTable(board=board.name, output=output)
        table = next((table for table in tables if table.output == output), plain)
        if description and not board.sender.setting_for(table, _A_PULSE).ml:
            longest_us = description.limits_of(output).longest_us
            seconds = min(_TRIED_S, longest_us / 1e6)
        self._give(table, Drive("pulse", board.names.get(output, ""), now_ns(), 1, seconds), _TRIED)

    def _take_fall(self, fell: LevelFell) -> None:
        board, report = self._boards[fell.board], fell.report
        table = OutputTable(board=fell.board, output=report.output)
        drive = Drive("set", board.names.get(report.output, ""), report.time_ns, 0)
        board.sender.record_done(table, drive, _SILENCE, Setting(0, 0, None), report)
        self._restore(fell.board, only=report.output)

    def _restore(self, board: str, only: str | None = None) -> None:
        """A valve stays shut."""
        for name, level in self._rig.levels.items():
            table, drive = self._wired.get(name), Drive("set", name, now_ns(), level)
            if not (level and table and table.board == board and only in (None, table.output)):
                continue
            if not self._boards[board].sender.setting_for(table, drive).ml:
                self._give(table, drive, _RESTORED)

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
                self._give(table, Drive("pulse", "", due_ns), _SYNC)
                self._send()

    def _give(self, table: OutputTable, drive: Drive, cause: str) -> None:
        sender, patience_ns = self._boards[table.board].sender, to_ns(table.expires_ms / 1000)
        if drive.action == "reward":
            patience_ns = PATIENCE_NS
        elif drive.action == "set":
            patience_ns = max(patience_ns, _LEVEL_PATIENCE_NS)
        is_valve = sender.setting_for(table, _A_PULSE).ml
        if is_valve and self._valves:
            sender.setting_for(table, drive)  # so that it fails here, if it does
            self._inbox.spawn(self._valves.give(table, drive, cause, patience_ns))
        elif not is_valve:
            sender.add(table, drive, cause, drive.at_ns + patience_ns)
            self._unsent.add(sender)
