"""Sends one board what is asked of its outputs, and records each request."""

from collections.abc import Iterator

from looprig.boards.link.connection import Connection
from looprig.boards.settings import Setting, setting_for
from looprig.engine.inputs import Stamp
from looprig.engine.rig import Drive
from looprig.experiment.schema.rig import OutputTable
from looprig.live.component import Inbox
from looprig.record.format.entries import Pulse, PulseAsked
from looprig.system.clock import give_way, now_ns
from looprig.wire.commands import Trigger
from looprig.wire.description import Description
from looprig.wire.news import Fell, Reflexed


class Sender:
    """A request's outcome is recorded, and so announced, as a Pulse with its ticket.

    `description` is None until the board has answered and has been found fit.
    """

    def __init__(
        self, source: str, connection: Connection, tickets: Iterator[int], inbox: Inbox
    ) -> None:
        self.description: Description | None = None
        self._source, self._tickets, self._inbox = source, tickets, inbox
        self._connection, self._commands = connection, connection.link.commands
        self._unsent: list[PulseAsked | Pulse] = []
        self._pulses: dict[tuple[object, ...], Setting] = {}  # the usual ones, worked out once

    def describe(self, description: Description | None) -> None:
        """Takes what the board now says of itself."""
        self.description = description
        self._pulses.clear()

    def setting_for(self, table: OutputTable, drive: Drive) -> Setting:
        """Raises InputError if the board cannot give it. One that never came is sent nothing."""
        if self.description is None:
            return Setting(0, 0, None)
        if drive.action != "pulse" or drive.seconds or drive.is_timed:
            return setting_for(self.description, table, drive)
        key = table.output, table.width_ms, table.drop_ml
        if key not in self._pulses:
            self._pulses[key] = setting_for(self.description, table, drive)
        return self._pulses[key]

    def add(self, table: OutputTable, drive: Drive, cause: str, expires_ns: int) -> int:
        """Adds a request to those that `send` makes together, and gives its ticket."""
        setting = self.setting_for(table, drive)
        ticket = self._note(table, drive, cause, setting)
        if self.description is None:
            self._unsent.append(Pulse(ticket, "expired", now_ns(), 0, None))
        else:
            at_ns = drive.at_ns if drive.is_timed else None
            self._commands.add(
                ticket, table.output, setting.width_us, expires_ns, setting.value, at_ns
            )
        return ticket

    def arm(self, table: OutputTable, drive: Drive, trigger: Trigger, expires_ns: int) -> int:
        """The same for a reflex. Its liquid is in stock, until it is recorded as given."""
        width_us, value, ml = self.setting_for(table, drive)
        ticket = self._note(
            table,
            drive,
            "reflex",
            Setting(width_us, value, None),
            stock_ml=ml and ml * trigger.times,
        )
        self._commands.arm(ticket, table.output, width_us, expires_ns, value, trigger)
        return ticket

    def disarm(self, ticket: int) -> None:
        """Asks the board to disarm the reflex that was armed with this ticket."""
        self._commands.disarm(ticket, now_ns())
        self._connection.flush()

    def send(self) -> None:
        """In one write, so that the board fires them together."""
        if not self._unsent:
            return
        entries, self._unsent = self._unsent, []
        self._connection.flush()
        give_way()
        for entry in entries:
            self._inbox.record(entry)

    def withdraw(self) -> None:
        """Lets those expire that have not left."""
        self._commands.withdraw(now_ns())
        self._connection.flush()

    def record_done(
        self,
        table: OutputTable,
        drive: Drive,
        cause: str,
        setting: Setting,
        by: Reflexed | Fell,
        arming: int | None = None,
    ) -> None:
        """Records what the board has done by itself. A reflex has the ticket of its `arming`."""
        ticket = self._note(table, drive, cause, setting, arming)
        stamp = Stamp(self._source, self._connection.link.boot, by.device_us)
        self._unsent.append(Pulse(ticket, "fired", drive.at_ns, by.error_ns, stamp))
        self.send()

    def record_end(self, table: OutputTable, drive: Drive, arming: int, is_counted: bool) -> None:
        """Records that a reflex is off its board. Unless it `is_counted`, it may have done more."""
        ticket = self._note(table, drive, "reflex", Setting(0, 0, None), arming)
        self._unsent.append(
            Pulse(ticket, "fired" if is_counted else "unknown", drive.at_ns, 0, None)
        )
        self.send()

    def record_refusal(self, table: OutputTable, drive: Drive, cause: str) -> None:
        """Records what the host has not let through."""
        ticket = self._note(table, drive, cause, self.setting_for(table, drive))
        self._unsent.append(Pulse(ticket, "refused", now_ns(), 0, None))
        self.send()

    def _note(
        self,
        table: OutputTable,
        drive: Drive,
        cause: str,
        setting: Setting,
        arming: int | None = None,
        stock_ml: float | None = None,
    ) -> int:
        """A valve that is set open is recorded with its longest pulse."""
        width_us = setting.width_us
        if setting.ml and not width_us and self.description:
            width_us = self.description.limits_of(table.output).longest_us
        where = next(self._tickets), drive.at_ns, self._source, table.output
        asked = drive.output or None, drive.action, drive.value, arming, stock_ml
        self._unsent.append(PulseAsked(*where, cause, width_us, setting.ml, *asked))
        return where[0]
