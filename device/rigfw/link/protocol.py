"""The device's side of protocol/PROTOCOL.md: what to do with each frame, and what to send next."""

import micropython
from micropython import const

from rigfw import wire
from rigfw.link.codec import copy, get, put
from rigfw.link.port import Port
from rigfw.link.receiver import Receiver
from rigfw.link.sender import Sender
from rigfw.ticks import ticks_add, ticks_diff, ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rigfw.board import Board

    ptr8 = bytearray
    object = Any  # viper knows no other name for a Python object

_HEARTBEAT_US = const(90_000)
_NUDGE_US = const(20_000)  # unacknowledged events bring the heartbeat forward, to find a loss
_HOST_SILENT_US = const(500_000)  # after which it may be interrupted
_HOST_GONE_US = const(1_000_000)  # after which levels fall, and reflexes are disarmed
_ANSWER_SIZE = const(60)  # of a heartbeat
_RETRY_US = const(1000)
_ACK_US = const(50_000)  # after this long without one, it may be that all was lost
_ROOM_KEPT_FOR_EVENTS = const(88)


class Link:
    """`has_work` says that `transmit` may have something to send."""

    def __init__(self, board: "Board", port: Port, boot: int) -> None:
        self.session = 0
        self.has_work = False
        self.sender = Sender(port, boot)
        self.receiver = Receiver(port)
        self._board, self._port, self._boot = board, port, boot
        self._events, self._samples = board.events, board.samples
        self._send_records, self._command = self.sender.send_records, board.outputs.take
        self._header = bytes((wire.VERSION, 0)) + boot.to_bytes(4, "little")
        self._is_streaming = False
        self._nudged_for = 0  # the number of the next event, when the heartbeat was last nudged
        self._heard = self._heartbeat_due = ticks_us()
        self.settled = self._heard  # the debouncer has had every edge up to these ticks
        self._owes_identity = self._owes_heartbeat = False
        self._probe = -1
        self._acknowledged = ticks_add(self._heard, -_ACK_US)
        self._probe_received = 0
        self._echo_due = 0
        self._random = boot % 65536

    @micropython.native
    def send_samples(self) -> None:
        """Sends samples, leaving room for events."""
        if self._send_records(self._samples, _ROOM_KEPT_FOR_EVENTS) and self.sender.is_trickling:
            self.has_work = True

    @micropython.native
    def transmit(self) -> None:
        """Sends the most urgent thing but for samples, if there is one."""
        if self.sender.is_trickling:
            self.sender.trickle()
        elif not (self._events.unsent() and self._send_records(self._events, 0)):
            self._answer(ticks_us())

    def watch(self, now: int) -> None:
        """Schedules heartbeats and timeouts. Not compiled, since only bytecode notices Ctrl-C."""
        if not self._is_streaming:  # samples draw ACKs anyway
            self._nudge(now)
        if ticks_diff(now, self._heartbeat_due) >= 0:
            self._heartbeat_due = now  # however long the port is stuck, ticks stay comparable
            if self.session:
                self._owes_heartbeat = self.has_work = True
            if ticks_diff(now, self._heard) > _HOST_SILENT_US:
                self.receiver.interruptible = True
                self._probe = -1

    def is_host_silent(self, now: int) -> bool:
        """Whether the host has been silent for a second."""
        return ticks_diff(now, self._heard) > _HOST_GONE_US

    def slack_us(self, now: int) -> int:
        """How long there is nothing to send."""
        if self.sender.is_trickling:
            return 0 if self._port.can_write() else self._port.retry_us()
        if self.has_work:
            if self._probe >= 0 and ticks_diff(self._echo_due, now) > 0:
                return ticks_diff(self._echo_due, now)
            return _RETRY_US if self._is_crowded(now) else 0
        if not self.session:
            return _HEARTBEAT_US
        return max(ticks_diff(self._heartbeat_due, now), _RETRY_US)

    @micropython.viper
    def take(self, frame: object, size: int) -> bool:
        """Obeys an intact frame. Tells whether it was a command.

        The caller then has to let the outputs fire.
        """
        body = ptr8(frame)
        kind = body[int(wire.HEADER_TYPE)]
        self._heard = ticks_us()
        self.receiver.interruptible = False
        if kind == int(wire.HELLO):
            self._owes_identity = self.has_work = True
            return False
        if body[int(wire.HEADER_VERSION)] != int(wire.VERSION) or kind >= int(wire.IDENTITY):
            return False
        self.has_work = True  # there may be room now, an outcome to tell, or a record to repeat
        if not self.take_header(frame):
            self._owes_heartbeat = True
            return False
        if kind >= int(wire.PULSE) and kind != int(wire.STORE):
            return bool(self.take_command(frame, size, False))
        self._board.look_for_edges()
        self._obey(frame, size)
        return False

    @micropython.viper
    def take_header(self, frame: object) -> bool:
        """Takes an intact frame's confirmation. Returns False if it is for another boot."""
        body, ours = ptr8(frame), ptr8(self._header)
        at = int(wire.HEADER_FRAME)
        for byte in range(int(wire.HEADER_BOOT), at):
            if body[byte] != ours[byte]:
                return False
        self.sender.confirm(body[at] | body[at + 1] << 8)
        if self._events.unsent():
            self._send_records(self._events, 0)
        return True

    @micropython.viper
    def take_command(self, frame: object, size: int, is_alone: bool) -> bool:
        """Hands the outputs an intact frame if it is a command for this boot, and tells whether."""
        body, ours = ptr8(frame), ptr8(self._header)
        kind, least = body[int(wire.HEADER_TYPE)], int(wire.PULSE_SIZE)
        if kind == int(wire.SET):
            least = int(wire.SET_SIZE)
        elif kind == int(wire.ARM):
            least = int(wire.ARM_SIZE)
        elif kind != int(wire.PULSE):
            return False
        for at in range(int(wire.HEADER_FRAME)):
            if body[at] != ours[at] and at != int(wire.HEADER_TYPE):
                return False
        if size < least or not self.session:
            return False
        self._command(frame, is_alone)
        return True

    @micropython.native
    def _obey(self, body: "Any", size: int) -> None:
        kind = body[wire.HEADER_TYPE]
        if kind == wire.ACK and size >= wire.ACK_SIZE:
            self._acknowledge(body)
        elif kind == wire.PROBE and size >= wire.PROBE_SIZE:
            self._hold_echo(get(body, wire.PROBE_PROBE, 2))
        elif kind == wire.START and size >= wire.START_SIZE:
            self._open(get(body, wire.START_SESSION, 4), get(body, wire.START_STICK_HZ, 2))
            self._owes_heartbeat = True
        elif kind == wire.STOP:
            self._open(0, 0)
        elif kind == wire.STORE and not self.session:
            self._board.identity.store(bytes(body[wire.STORE_CALIBRATION : size]))
            self._owes_identity = True

    def _nudge(self, now: int) -> None:
        """After new events, a heartbeat soon asks for an ACK."""
        before, self._nudged_for = self._nudged_for, self._events.next_number()
        due = ticks_add(now, _NUDGE_US)
        if self._nudged_for != before and ticks_diff(due, self._heartbeat_due) < 0:
            self._heartbeat_due = due

    def _is_crowded(self, now: int) -> bool:
        """Trickling holds up edges, so while ACKs flow an answer waits for room."""
        has_room = self.sender.room() >= _ROOM_KEPT_FOR_EVENTS + _ANSWER_SIZE
        return not has_room and 0 <= ticks_diff(now, self._acknowledged) < _ACK_US

    @micropython.native
    def _answer(self, now: int) -> None:
        """Sends one thing that is owed."""
        is_echo_due = self._probe >= 0 and ticks_diff(now, self._echo_due) >= 0
        if not (is_echo_due or self._owes_identity or self._owes_heartbeat):
            self.has_work = self._probe >= 0
        elif self._is_crowded(now):
            return
        elif is_echo_due:
            self._send_echo()
        elif self._owes_identity:
            self._send_identity()
        else:
            self._send_heartbeat()

    @micropython.native
    def _acknowledge(self, body: bytearray) -> None:
        self._acknowledged = self._heard
        heard_frame, frame = get(body, wire.HEADER_FRAME, 2), self.sender.next_frame()
        self._events.acknowledge(get(body, wire.ACK_EVENTS, 4), heard_frame, frame)
        self._samples.acknowledge(get(body, wire.ACK_SAMPLES, 4), heard_frame, frame)

    def _open(self, session: int, stick_hz: int) -> None:
        if session == self.session:
            return
        self.session = session
        if session:
            self._is_streaming = self._board.open_session(stick_hz)
        else:
            self._is_streaming = False
            self._board.close_session()
        # Noise can make a Ctrl-C, which would throw away all that the rings hold.
        micropython.kbd_intr(-1 if session else 3)

    def _hold_echo(self, probe: int) -> None:
        self._probe = probe
        self._probe_received = self.receiver.began()
        self._random = (self._random * 75 + 74) % 65537  # Lehmer's generator, in small integers
        self._echo_due = ticks_add(ticks_us(), self._random % 1000)

    def _send_echo(self) -> None:
        body = self.sender.body
        put(body, wire.ECHO_PROBE, 2, self._probe)
        self._probe = -1
        self._board.clock.stamp(body, wire.ECHO_RECEIVED_US, self._probe_received)
        self._board.clock.stamp(body, wire.ECHO_REPLIED_US, ticks_us())
        self.sender.send(wire.ECHO, wire.ECHO_SIZE)

    def _send_identity(self) -> None:
        body, description = self.sender.body, self._board.identity.description
        size = len(description)
        put(body, wire.IDENTITY_SESSION, 4, self.session)
        copy(body, wire.IDENTITY_DESCRIPTION, description, 0, size)
        self.sender.send(wire.IDENTITY, wire.IDENTITY_SIZE + size)
        self._owes_identity = False

    def _send_heartbeat(self) -> None:
        body, debouncer = self.sender.body, self._board.debouncer
        put(body, wire.HEARTBEAT_SESSION, 4, self.session)
        self._board.clock.stamp(body, wire.HEARTBEAT_DEVICE_US, self.settled)
        put(body, wire.HEARTBEAT_EVENTS, 4, self._events.next_number())
        put(body, wire.HEARTBEAT_SAMPLES, 4, self._samples.next_number())
        levels = debouncer.write_bounces(body, wire.HEARTBEAT_BOUNCES)
        put(body, wire.HEARTBEAT_LEVELS, 2, levels | self._board.outputs.threshold_levels)
        put(body, wire.HEARTBEAT_BAD_FRAMES, 2, self.receiver.bad_frames)
        inputs = self._board.identity.input_count
        for threshold in range(debouncer.count, inputs):
            put(body, wire.HEARTBEAT_BOUNCES + 2 * threshold, 2, 0)
        self.sender.send(wire.HEARTBEAT, wire.HEARTBEAT_SIZE + 2 * inputs)
        self._owes_heartbeat = False
        self._heartbeat_due = ticks_add(ticks_us(), _HEARTBEAT_US)
