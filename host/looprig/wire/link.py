"""The host's conversation with one board, across noise, silences, reconnects and reboots."""

from enum import Enum, auto

from looprig.core.streams import ACK_AFTER_BYTES, Reader
from looprig.wire import messages
from looprig.wire.clock import board_precision
from looprig.wire.codec import ProtocolError, decode, encode
from looprig.wire.commands import Commands
from looprig.wire.description import Description
from looprig.wire.messages import Ack, Echo, Heartbeat, Hello, HostMessage, Identity, Probe
from looprig.wire.news import Dropped, Identified, Loss, News, Opened, PulseReport
from looprig.wire.prober import Prober
from looprig.wire.streams import Streams

SILENCE_NS = 1_000_000_000
_REPEAT_NS = 200_000_000
_LAST_SESSION = 2**30 - 1


class Phase(Enum):
    """The steps from a closed port to an open session."""

    UNPLUGGED = auto()
    GREETING = auto()  # HELLO until IDENTITY
    SYNCING = auto()  # the opening probes
    STARTING = auto()  # START until its HEARTBEAT
    OPEN = auto()


_OPEN = Phase.OPEN  # members of an enum are slow to look up


class WrongBoardError(ProtocolError):
    """The board on this port has another id than the one that was asked for."""

    def __init__(self, found: str, wanted: str) -> None:
        super().__init__(f"it is the board {found}, not {wanted}")


class Link:
    """After any call, write `outgoing`; call `poll` at `due_ns`. Add commands to `commands`.

    `session` is a random number, which tells this link's sessions from any other host's. Without a
    `board_id`, the link keeps to the first board that answers.
    """

    def __init__(self, session: int, stick_hz: int, board_id: str | None = None) -> None:
        self.phase = Phase.UNPLUGGED
        self.board_id = board_id
        self.description: Description | None = None
        self.heartbeat: Heartbeat | None = None
        self.boot = 0
        self.prober = Prober(board_precision(0))
        self.commands = Commands()
        self._session = session
        self._stick_hz = stick_hz
        self._reader = Reader()
        self._state = self._reader.state
        self._streams: Streams | None = None
        self._unaccounted: tuple[int, str] | None = None  # since when, and why
        self._has_opened = False
        self._repeat_ns = 0

    @property
    def bad_frames(self) -> int:
        """How many have failed their checks."""
        return self._reader.dropped

    @property
    def complete_ns(self) -> int:
        """All that happened on the board before this time has been told."""
        if self._unaccounted:
            return self._unaccounted[0]
        return self._streams.complete_ns if self._streams else 0

    @property
    def due_ns(self) -> int | None:
        """When `poll` should be called next."""
        if self.phase is Phase.UNPLUGGED:
            return None
        if self.phase is Phase.GREETING:
            return self._repeat_ns
        due_ns = min(self.prober.due_ns, self._state.heard_ns + SILENCE_NS)
        if self.phase is Phase.OPEN and (pulses_ns := self.commands.due_ns) is not None:
            return min(due_ns, pulses_ns)
        return min(due_ns, self._repeat_ns) if self.phase is Phase.STARTING else due_ns

    @property
    def _sampled_hz(self) -> int:
        return min(self._stick_hz, self.description.stick_hz if self.description else 0)

    def plug(self, now_ns: int) -> None:
        """The port has been opened, so the greeting begins."""
        self._enter(Phase.GREETING, now_ns)

    def unplug(self, reason: str) -> list[News]:
        """The port has gone."""
        news: list[News] = [Dropped(reason)] if self.phase is Phase.OPEN else []
        self._become(Phase.UNPLUGGED)
        return news

    def poll(self, now_ns: int) -> list[News]:
        """Does what is due by now: repeats, probes, expiries, and noticing a silence."""
        news: list[News] = []
        if self.commands.queues:
            complete_ns = self._streams.events.complete_ns if self._streams else 0
            news += self.commands.expire(now_ns, complete_ns)
        if now_ns > self.prober.due_ns + SILENCE_NS // 2:
            # It is the host that was away, and the board's frames may be waiting unread.
            self._state.heard_ns = max(self._state.heard_ns, now_ns - SILENCE_NS // 2)
        is_waiting = self.phase in (Phase.UNPLUGGED, Phase.GREETING)
        if not is_waiting and now_ns >= self._state.heard_ns + SILENCE_NS:
            news += self._greet_again("it has gone silent", now_ns)
        return news

    def receive(self, data: bytes, now_ns: int) -> list[News]:
        """Raises ProtocolError if this is not a board that the link can work with."""
        news: list[News] = []
        while data:
            items, body, data = self._reader.read(data, now_ns)
            if self._streams:
                self._streams.tell(items, news)
            if body and (decoded := decode(body)):
                self._take(*decoded, now_ns, news)
        if (self.commands.queues or self.commands.reflexes) and self.description:
            for item in news[:]:
                if isinstance(item, PulseReport):
                    news += self.commands.take(item, self.description)
                elif isinstance(item, Loss) and item.stream == "events":
                    self.commands.doubt(now_ns)
        return news

    def is_quiet(self, now_ns: int) -> bool:
        """A quick way to know that there is nothing to write, and that `due_ns` is no sooner."""
        return (
            self.phase is _OPEN
            and self._state.unacknowledged_bytes < ACK_AFTER_BYTES
            and now_ns < self.prober.due_ns
            and not self.commands.queues
        )

    def outgoing(self, now_ns: int) -> bytes:
        """What to write at once: a probe counts as sent at `now_ns`."""
        if self.phase is Phase.UNPLUGGED:
            return b""
        if self.phase is Phase.GREETING:
            return encode(Hello()) if self._is_repeat_due(now_ns) else b""
        due: list[HostMessage] = []
        if self.commands.queues and self.phase is Phase.OPEN and self.description:
            due += self.commands.outgoing(now_ns, self.description, self.prober.clock)
        if due:  # the board would read an ACK before it fired, so that waits for the outcome
            self._state.unacknowledged_bytes = min(
                self._state.unacknowledged_bytes, ACK_AFTER_BYTES - 1
            )
        elif now_ns >= self.prober.due_ns:
            due.append(Probe(self.prober.send(now_ns)))
        if self.phase is Phase.STARTING and self._is_repeat_due(now_ns):
            due.append(messages.Start(self._session, self._sampled_hz))
        owes_ack = self.phase is Phase.OPEN and self._state.unacknowledged_bytes >= ACK_AFTER_BYTES
        if owes_ack and self._streams:
            self._state.unacknowledged_bytes = 0
            due.append(Ack(self._streams.events.wanted, self._streams.samples.wanted))
        return b"".join([encode(message, self.boot, self._state.frame) for message in due])

    def close(self, end_ns: int) -> tuple[bytes, list[News]]:
        """The last bytes to write, and a loss unless the board has vouched up to the end."""
        news: list[News] = [*self.commands.abandon(end_ns)]
        if self._streams:
            news += self._streams.close(end_ns)
        if self._has_opened and self.complete_ns < end_ns:
            cause = self._unaccounted[1] if self._unaccounted else "disconnected"
            news.append(Loss("all", self.complete_ns, end_ns, None, cause))
        is_ours = self.phase in (Phase.STARTING, Phase.OPEN)
        self._become(Phase.UNPLUGGED)
        return encode(messages.Stop(), self.boot, self._state.frame) if is_ours else b"", news

    def _take(
        self, boot: int, frame: int, message: messages.DeviceMessage, now_ns: int, news: list[News]
    ) -> None:
        if self.phase in (Phase.UNPLUGGED, Phase.GREETING):
            if isinstance(message, Identity) and self.phase is Phase.GREETING:
                self._state.frame = frame
                self._identify(boot, message, now_ns, news)
            return
        if boot != self.boot:
            news.extend(self._greet_again("it has restarted", now_ns))
            return
        self._state.frame, self._state.heard_ns = frame, now_ns
        if isinstance(message, Echo):
            self._take_echo(message, now_ns, news)
        elif isinstance(message, Heartbeat):
            self._take_heartbeat(message, now_ns, news)

    def _identify(self, boot: int, identity: Identity, now_ns: int, news: list[News]) -> None:
        description = Description.parse(identity.description)
        if self.board_id is not None and description.id.lower() != self.board_id.lower():
            raise WrongBoardError(description.id, self.board_id)
        self.board_id, self.description = description.id, description
        if self._streams is None or boot != self.boot or identity.session != self._session:
            if self._streams:
                news += self._streams.close(self._streams.events.complete_ns)
            if self._has_opened and not self._unaccounted:
                self._unaccounted = self.complete_ns, "reboot" if boot != self.boot else "taken"
            if boot != self.boot:
                self.prober = Prober(board_precision(description.stamp_error_us))
            news += self.commands.abandon(now_ns)
            self.boot = self._state.boot = boot
            self._session = self._session % _LAST_SESSION + 1
            self._streams = Streams(
                self._reader, description, self.prober.clock, now_ns, self._sampled_hz
            )
        self.prober.reopen(now_ns)
        self._enter(Phase.SYNCING, now_ns)
        news.append(Identified(description, boot))

    def _take_echo(self, echo: Echo, now_ns: int, news: list[News]) -> None:
        streams = self._streams
        complete_ns = streams.complete_ns if streams else 0
        if exchange := self.prober.echo(echo.probe, echo.received_us, echo.replied_us, now_ns):
            news.append(exchange)
            if streams and (wrong_since_ns := self.prober.wrong_since_ns) is not None:
                news += streams.follow_step(wrong_since_ns, complete_ns, now_ns)
                if self._has_opened:
                    news.append(Loss("all", wrong_since_ns, now_ns, None, "clock"))
            elif streams:
                news += streams.confirm_clock()
        if self.phase is Phase.SYNCING and self.prober.is_ready:
            self._enter(Phase.STARTING, now_ns)

    def _take_heartbeat(self, heartbeat: Heartbeat, now_ns: int, news: list[News]) -> None:
        if self._streams is None or self.phase is Phase.SYNCING:
            return
        if heartbeat.session != self._session:
            if self.phase is Phase.OPEN:
                news.extend(self._greet_again("another program has taken it", now_ns))
            return
        if self.phase is Phase.STARTING:
            if self._unaccounted:
                from_ns, cause = self._unaccounted
                news.append(Loss("all", from_ns, now_ns, None, cause))
            self._become(Phase.OPEN)
            self._unaccounted, self._has_opened = None, True
            news.append(Opened())
        self.heartbeat = heartbeat
        self._streams.vouch(heartbeat, news)
        self._state.unacknowledged_bytes = ACK_AFTER_BYTES

    def _greet_again(self, reason: str, now_ns: int) -> list[News]:
        news = self.unplug(reason)
        self.plug(now_ns)
        return news

    def _become(self, phase: Phase) -> None:
        """The reader takes records only while the link is open, and so its clock is known."""
        self.phase, self._state.is_open = phase, phase is Phase.OPEN

    def _enter(self, phase: Phase, now_ns: int) -> None:
        self._become(phase)
        self._state.heard_ns = self._repeat_ns = now_ns

    def _is_repeat_due(self, now_ns: int) -> bool:
        is_due = now_ns >= self._repeat_ns
        if is_due:
            self._repeat_ns = now_ns + _REPEAT_NS
        return is_due
