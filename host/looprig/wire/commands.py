"""Sends each command until its outcome is known, one at a time for each output or reflex."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from looprig.wire.clock import Clock
from looprig.wire.description import Description
from looprig.wire.messages import MOST_DRIFT_PPM, Arm, Kind, Pulse, Set
from looprig.wire.news import Disarmed, News, Outcome, PulseOutcome, PulseReport, Reflexed

_REPEAT_NS = 20_000_000
_DISARMING_NS = 60_000_000_000  # long before that, a board that hears nothing disarms by itself
_OUTCOMES: dict[int, Outcome] = {
    Kind.FIRED: "fired",
    Kind.EXPIRED: "expired",
    Kind.REFUSED: "refused",
}


class Trigger(NamedTuple):
    """What sets a reflex off, and how often it may act."""

    input: str
    edge: int
    delay_us: int
    times: int


@dataclass(slots=True)
class _Command:
    """With a `trigger`, it arms a reflex, or with 0 `times` disarms the one of its ticket."""

    ticket: int
    output: str
    width_us: int
    expires_ns: int
    value: int = 1
    at_ns: int | None = None
    trigger: Trigger | None = None
    message: Pulse | Set | Arm | None = None  # once it has been sent, it is only ever repeated
    repeat_ns: int = 0
    is_doubtful: bool = False


@dataclass(slots=True)
class _Reflex:
    """It has its slot from when it is asked for until the board has let go of it."""

    arming: _Command
    is_disarming: bool = False
    is_doubtful: bool = False


class Commands:
    """A pulse waits while its output is active or resting, until it expires.

    `queues` are by an output's name, or by a reflex's slot. An output's commands for a given time
    have a queue of their own, so that they hold up none that is for now.
    """

    def __init__(self) -> None:
        self.queues: dict[str | int, deque[_Command]] = {}
        self.reflexes: dict[int, _Reflex] = {}
        self._free_ns: dict[str, int] = {}
        self._active_until_ns = 0
        self._count = 0

    @property
    def due_ns(self) -> int | None:
        """When a command has next to be sent or given up."""
        heads = (queue[0] for queue in self.queues.values())
        times = [max(head.repeat_ns, min(self._free_for(head), head.expires_ns)) for head in heads]
        return min(times, default=None)

    def is_busy(self, now_ns: int) -> bool:
        """Whether a command awaits its outcome, or a pulse is under way."""
        return bool(self.queues) or now_ns < self._active_until_ns

    def add(
        self,
        ticket: int,
        output: str,
        width_us: int,
        expires_ns: int,
        value: int = 1,
        at_ns: int | None = None,
    ) -> None:
        """With a width of 0, the output holds the value."""
        command = _Command(ticket, output, width_us, expires_ns, value, at_ns)
        self.queues.setdefault(output if at_ns is None else f"{output} later", deque()).append(
            command
        )

    def arm(
        self, ticket: int, output: str, width_us: int, expires_ns: int, value: int, trigger: Trigger
    ) -> None:
        """The board must have a free slot. In any case, a Disarmed with its ticket follows."""
        slot = min(set(range(len(self.reflexes) + 1)) - self.reflexes.keys())
        command = _Command(ticket, output, width_us, expires_ns, value, None, trigger)
        self.reflexes[slot] = _Reflex(command)
        self.queues.setdefault(slot, deque()).append(command)

    def disarm(self, ticket: int, now_ns: int) -> None:
        """Has the board disarm the reflex that was armed with this ticket."""
        for slot, reflex in self.reflexes.items():
            if reflex.arming.ticket == ticket:
                self._disarm(slot, now_ns)

    def withdraw(self, now_ns: int) -> None:
        """Lets all that have not been sent expire, but for those that switch something off."""
        for queue in self.queues.values():
            for command in queue:
                if command.message is None and command.value:
                    command.expires_ns = min(command.expires_ns, now_ns)

    def outgoing(
        self, now_ns: int, description: Description, clock: Clock
    ) -> Iterator[Pulse | Set | Arm]:
        """The messages to send now: new commands, and repeats of those without an outcome."""
        for place, queue in self.queues.items():
            command, index = queue[0], description.output_index(queue[0].output)
            if now_ns < max(command.repeat_ns, self._free_for(command)):
                continue
            command.repeat_ns = now_ns + _REPEAT_NS
            if now_ns < command.expires_ns and index is not None:
                if command.message is None:
                    command.message = self._message(command, place, index, description, clock)
                yield command.message

    def take(self, report: PulseReport, description: Description) -> list[News]:
        """Takes the board's report on a command or a reflex, and returns what follows from it."""
        when = report.time_ns, report.error_ns, report.device_us
        if report.kind in (Kind.REFLEX, Kind.DISARMED):
            for slot, reflex in self.reflexes.items():
                if (message := reflex.arming.message) and message.command == report.command:
                    if report.kind == Kind.DISARMED:
                        return [self._free(slot, is_counted=not reflex.is_doubtful)]
                    self._note_pulse(reflex.arming, report, description)
                    return [Reflexed(reflex.arming.ticket, *when)]
            return []
        for place, queue in self.queues.items():
            command = queue[0]
            if command.message and command.message.command == report.command:
                outcome = _OUTCOMES[report.kind]
                if outcome == "fired" and not command.trigger:
                    self._note_pulse(command, report, description)
                return self._conclude(place, command, PulseOutcome(command.ticket, outcome, *when))
        return []

    def doubt(self, now_ns: int) -> None:
        """Events have been lost. Outcomes may be among them, and so may all that a reflex did."""
        for queue in self.queues.values():
            queue[0].is_doubtful = queue[0].message is not None
        for slot, reflex in self.reflexes.items():
            if reflex.arming.message:
                reflex.is_doubtful, reflex.is_disarming = True, False
                self._disarm(slot, now_ns)

    def expire(self, now_ns: int, complete_ns: int) -> list[News]:
        """A command that was sent is over only when all events up to its expiry are known."""
        news: list[News] = []
        for place, queue in list(self.queues.items()):
            head = queue[0]
            over = [head] if head.message and complete_ns > head.expires_ns else []
            over += (
                other for other in queue if other.message is None and now_ns >= other.expires_ns
            )
            for command in over:
                outcome = "unknown" if command.is_doubtful else "expired"
                news += self._conclude(
                    place, command, PulseOutcome(command.ticket, outcome, command.expires_ns)
                )
            if queue and now_ns >= max(queue[0].repeat_ns, queue[0].expires_ns):
                queue[0].repeat_ns = now_ns + _REPEAT_NS  # only to look again
        return news

    def abandon(self, now_ns: int) -> list[News]:
        """The board's session is over, and will tell no more."""
        commands = [
            other for queue in self.queues.values() for other in queue if not _disarms(other)
        ]
        self.queues.clear()
        self._count = 0
        news: list[News] = [
            PulseOutcome(c.ticket, "unknown" if c.message else "expired", now_ns) for c in commands
        ]
        for slot, reflex in list(self.reflexes.items()):
            news.append(self._free(slot, is_counted=reflex.arming.message is None))
        return news

    def _free_for(self, command: _Command) -> int:
        """When its output will have rested. Only a pulse waits for that."""
        is_pulse = command.width_us and not command.trigger
        return self._free_ns.get(command.output, 0) if is_pulse else 0

    def _message(
        self, command: _Command, place: str | int, index: int, board: Description, clock: Clock
    ) -> Pulse | Set | Arm:
        start = self._count, index, command.width_us, clock.latest_stamp_before(command.expires_ns)
        self._count = (self._count + 1) & 0xFFFF
        if trigger := command.trigger:
            input = board.inputs.index(trigger.input)
            return Arm(*start, command.value, int(place), input, *trigger[1:])
        if command.at_ns is not None:
            return Set(*start, command.value, clock.stamp_at(command.at_ns))
        is_plain = command.width_us and command.value == 1
        return Pulse(*start) if is_plain else Set(*start, command.value, 0)

    def _note_pulse(self, command: _Command, report: PulseReport, board: Description) -> None:
        if command.width_us and command.message:
            # The device's clock may be slow, and the time of the report early.
            began_ns = report.time_ns + report.error_ns
            width_ns = command.width_us * (1002 + MOST_DRIFT_PPM // 1000)
            duty = board.outputs[command.message.output].duty
            self._free_ns[command.output] = began_ns + round(width_ns / duty)
            self._active_until_ns = max(self._active_until_ns, began_ns + width_ns)

    def _conclude(self, place: str | int, command: _Command, outcome: PulseOutcome) -> list[News]:
        self.queues[place].remove(command)
        if not self.queues[place]:
            del self.queues[place]
        news: list[News] = [] if _disarms(command) else [outcome]
        reflex = self.reflexes.get(place) if isinstance(place, int) else None
        if reflex and reflex.arming.ticket == command.ticket:
            if _disarms(command) and reflex.is_doubtful:  # the board's word of its end may be lost
                news.append(self._free(int(place), is_counted=False))
            elif not _disarms(command) and outcome.outcome in ("expired", "refused"):
                news.append(self._free(int(place), is_counted=True))
        return news

    def _disarm(self, slot: int, now_ns: int) -> None:
        reflex = self.reflexes[slot]
        arming = reflex.arming
        if arming.message is None:
            arming.expires_ns = min(arming.expires_ns, now_ns)
        elif arming.trigger and not reflex.is_disarming:
            reflex.is_disarming, never = True, arming.trigger._replace(times=0)
            command = _Command(
                arming.ticket, arming.output, 0, now_ns + _DISARMING_NS, 0, None, never
            )
            self.queues.setdefault(slot, deque()).append(command)

    def _free(self, slot: int, is_counted: bool) -> Disarmed:
        return Disarmed(self.reflexes.pop(slot).arming.ticket, is_counted)


def _disarms(command: _Command) -> bool:
    return command.trigger is not None and not command.trigger.times
