"""Sends one board what is asked of its outputs, and records each request."""

from collections.abc import Iterator

from looprig.boards.link.connection import Connection
from looprig.boards.settings import Setting, setting_for
from looprig.engine.inputs import Stamp
from looprig.engine.rig import Drive
from looprig.experiment.schema import OutputTable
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

    def setting_for(self, table: OutputTable, drive: Drive) -> Setting:
        """Raises InputError if the board cannot give it. One that never came is sent nothing."""
        return (
            setting_for(self.description, table, drive) if self.description else Setting(0, 0, None)
        )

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
        """The same for a reflex. Its liquid is recorded only as it is given."""
        width_us, value, _ = self.setting_for(table, drive)
        ticket = self._note(table, drive, "reflex", Setting(width_us, value, None))
        self._commands.arm(ticket, table.output, width_us, expires_ns, value, trigger)
        return ticket

    def disarm(self, ticket: int) -> None:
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
        by: Reflexed | Fell | None,
    ) -> None:
        """Records what the board has done by itself. Without its report, that was just now."""
        ticket = self._note(table, drive, cause, setting)
        stamp = by and Stamp(self._source, self._connection.link.boot, by.device_us)
        self._unsent.append(Pulse(ticket, "fired", drive.at_ns, by.error_ns if by else 0, stamp))
        self.send()

    def record_refusal(self, table: OutputTable, drive: Drive, cause: str) -> None:
        """Records what the host has not let through."""
        ticket = self._note(table, drive, cause, self.setting_for(table, drive))
        self._unsent.append(Pulse(ticket, "refused", now_ns(), 0, None))
        self.send()

    def _note(self, table: OutputTable, drive: Drive, cause: str, setting: Setting) -> int:
        where = next(self._tickets), drive.at_ns, self._source, table.output
        asked = drive.output or None, drive.action, drive.value
        self._unsent.append(PulseAsked(*where, cause, setting.width_us, setting.ml, *asked))
        return where[0]
