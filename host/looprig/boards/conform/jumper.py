"""A wire from an output to an input, through which a device can be made to press its own button."""

from typing import NamedTuple

from looprig.boards.conform.examiner import Examiner, NotApplicable, Unchecked, require
from looprig.boards.conform.outputs import NEVER_US
from looprig.wire.messages import Event, Kind, Pulse

_SHORTEST_US = 200  # a pulse that is shorter may count as a spike


class Edge(NamedTuple):
    """`is_active` says whether the output has become so, by what the input reports."""

    device_us: int
    is_active: bool


class Jumper:
    """A pulse presses an input that has the output's active level, and releases any other."""

    def __init__(self, examiner: Examiner, output: str, input: str) -> None:
        self._examiner = examiner
        self.name = f"{output}={input}"
        self.output = examiner.index_of("--jumper", "output", output)
        self.input = examiner.index_of("--jumper", "input", input)
        self.limits = examiner.description.outputs[self.output]
        low_inputs, low_outputs = examiner.description.active_low or (0, 0)
        self.inverts = bool((low_inputs >> self.input ^ low_outputs >> self.output) & 1)

    def edges(self) -> list[Edge]:
        """All of this session."""
        events = (
            event
            for event in self._examiner.events()
            if (event.kind, event.index) == (Kind.EDGE, self.input)
        )
        return [Edge(event.device_us, bool(event.value) != self.inverts) for event in events]

    def reports(self, kind: Kind) -> list[Event]:
        """Those of this session about its output."""
        return [
            event
            for event in self._examiner.events()
            if (event.kind, event.index) == (kind, self.output)
        ]

    def is_active(self) -> bool:
        """By the input's debounced level, now."""
        return bool(self._examiner.levels() >> self.input & 1) != self.inverts

    def pulse(self, command: int, width_us: int) -> Pulse:
        """A pulse on the jumper's output, no longer than that allows, which never expires."""
        return Pulse(command, self.output, min(width_us, self.limits.longest_us), NEVER_US)

    def begin(self, width_us: int) -> tuple[int, int]:
        """Opens a session, and returns as soon as a pulse has begun: its stamp and its width."""
        self._examiner.open_session()
        self._examiner.send(pulse := self.pulse(0, width_us))
        for _ in self._examiner.listen(2):
            if self.reports(Kind.FIRED):
                break
        require(self.reports(Kind.FIRED), f"{self.limits.name} did not fire")
        return self.reports(Kind.FIRED)[0].device_us, pulse.width_us

    def settle(self, width_us: int = 0) -> None:
        """Waits until such a pulse is over, the output has rested, and the input is quiet."""
        width_us = min(width_us, self.limits.longest_us)
        quiet_us = width_us + self._examiner.description.debounce_us
        self._examiner.during((max(width_us / self.limits.duty, quiet_us) + 5000) / 1e6)


def jumpers_of(examiner: Examiner, needs: str = "input") -> list[Jumper]:
    """Raises if there is none. A rule `needs` the device to have an `input`, or an `output`."""
    description = examiner.description
    if not (description.inputs if needs == "input" else description.outputs):
        raise NotApplicable(f"it has no {needs}s")
    if not (description.inputs and description.outputs):
        raise Unchecked("give it both an input and an output, wire them, and use --jumper")
    if not examiner.options.jumpers:
        example = f"{description.outputs[-1].name}={description.inputs[0]}"
        raise Unchecked(f"wire an output to an input, and name them, as in --jumper {example}")
    jumpers = [Jumper(examiner, output, input) for output, input in examiner.options.jumpers]
    if any(jumper.limits.longest_us < _SHORTEST_US for jumper in jumpers):
        raise Unchecked(f"use an output whose pulses may last {_SHORTEST_US} µs")
    return jumpers
