"""Sends each output command until its outcome is known, one at a time for each output."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from looprig.wire.clock import Clock
from looprig.wire.description import Description
from looprig.wire.messages import MOST_DRIFT_PPM, Kind, Pulse
from looprig.wire.news import Outcome, PulseOutcome, PulseReport

_REPEAT_NS = 20_000_000
_OUTCOMES: dict[int, Outcome] = {
    Kind.FIRED: "fired",
    Kind.EXPIRED: "expired",
    Kind.REFUSED: "refused",
}


@dataclass(slots=True)
class _Command:
    ticket: int
    width_us: int
    expires_ns: int
    message: Pulse | None = None  # once it has been sent, it is only ever repeated
    repeat_ns: int = 0
    is_doubtful: bool = False


class Pulses:
    """A command waits while its output is active or resting, until it expires."""

    def __init__(self) -> None:
        self.queues: dict[str, deque[_Command]] = {}
        self._free_ns: dict[str, int] = {}
        self._active_until_ns = 0
        self._count = 0

    @property
    def due_ns(self) -> int | None:
        times = [
            max(queue[0].repeat_ns, min(self._free_ns.get(name, 0), queue[0].expires_ns))
            for name, queue in self.queues.items()
        ]
        return min(times, default=None)

    def is_busy(self, now_ns: int) -> bool:
        return bool(self.queues) or now_ns < self._active_until_ns

    def add(self, ticket: int, output: str, width_us: int, expires_ns: int) -> None:
        self.queues.setdefault(output, deque()).append(_Command(ticket, width_us, expires_ns))

    def withdraw(self, now_ns: int) -> None:
        """Lets all that have not been sent expire."""
        for queue in self.queues.values():
            for command in queue:
                if command.message is None:
                    command.expires_ns = min(command.expires_ns, now_ns)

    def outgoing(self, now_ns: int, description: Description, clock: Clock) -> Iterator[Pulse]:
        for name, queue in self.queues.items():
            command, index = queue[0], description.output_index(name)
            if now_ns < max(command.repeat_ns, self._free_ns.get(name, 0)):
                continue
            command.repeat_ns = now_ns + _REPEAT_NS
            if now_ns < command.expires_ns and index is not None:
                if command.message is None:
                    expires_us = clock.latest_stamp_before(command.expires_ns)
                    command.message = Pulse(self._count, index, command.width_us, expires_us)
                    self._count = (self._count + 1) & 0xFFFF
                yield command.message

    def take(self, report: PulseReport, description: Description) -> list[PulseOutcome]:
        for name, queue in self.queues.items():
            command = queue[0]
            if command.message and command.message.command == report.command:
                outcome = _OUTCOMES[report.kind]
                if outcome == "fired":
                    duty = description.outputs[command.message.output].duty
                    # The device's clock may be slow, and the time of the report early.
                    began_ns = report.time_ns + report.error_ns
                    width_ns = command.width_us * (1002 + MOST_DRIFT_PPM // 1000)
                    self._free_ns[name] = began_ns + round(width_ns / duty)
                    self._active_until_ns = max(self._active_until_ns, began_ns + width_ns)
                self._remove(name, command)
                when = report.time_ns, report.error_ns, report.device_us
                return [PulseOutcome(command.ticket, outcome, *when)]
        return []

    def doubt(self) -> None:
        """Events have been lost, and the outcome of what was sent may be among them."""
        for queue in self.queues.values():
            queue[0].is_doubtful = queue[0].message is not None

    def expire(self, now_ns: int, complete_ns: int) -> list[PulseOutcome]:
        """A command that was sent is over only when all events up to its expiry are known."""
        outcomes: list[PulseOutcome] = []
        for name, queue in list(self.queues.items()):
            head = queue[0]
            over = [head] if head.message and complete_ns > head.expires_ns else []
            waiting = (command for command in queue if command.message is None)
            while (command := next(waiting, None)) and now_ns >= command.expires_ns:
                over.append(command)
            for command in over:
                self._remove(name, command)
                outcome = "unknown" if command.is_doubtful else "expired"
                outcomes.append(PulseOutcome(command.ticket, outcome, command.expires_ns))
            if queue and now_ns >= max(queue[0].repeat_ns, queue[0].expires_ns):
                queue[0].repeat_ns = now_ns + _REPEAT_NS  # only to look again
        return outcomes

    def abandon(self, now_ns: int) -> list[PulseOutcome]:
        """The board's session is over, and will tell no more."""
        commands = [command for queue in self.queues.values() for command in queue]
        self.queues.clear()
        self._count = 0
        return [
            PulseOutcome(c.ticket, "unknown" if c.message else "expired", now_ns) for c in commands
        ]

    def _remove(self, name: str, command: _Command) -> None:
        self.queues[name].remove(command)
        if not self.queues[name]:
            del self.queues[name]
