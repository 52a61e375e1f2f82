"""Sends a session's events to Lab Streaming Layer, each at its own time."""

from msgspec import json

from looprig.engine.engine import Step
from looprig.engine.inputs import edges_of
from looprig.live.component import Component
from looprig.system.clock import now_ns


def lsl_offset_ns() -> int:
    """From LSL's clock to the host's."""
    from pylsl import local_clock

    readings = [(now_ns(), local_clock(), now_ns()) for _ in range(20)]
    before_ns, lsl_s, after_ns = min(readings, key=lambda reading: reading[2] - reading[0])
    return (before_ns + after_ns) // 2 - round(lsl_s * 1e9)


class Markers(Component):
    """An LSL outlet for the task's events, and if asked for the presses."""

    takes = (Step,)

    def __init__(self, rig: str, with_presses: bool) -> None:
        import pylsl

        name = f"looprig-{rig}"
        info = pylsl.StreamInfo(name, "Markers", 1, pylsl.IRREGULAR_RATE, pylsl.cf_string, name)
        self._outlet = pylsl.StreamOutlet(info)
        self._with_presses = with_presses
        self._offset_ns = lsl_offset_ns()

    def take(self, message: Step) -> None:
        if self._with_presses and not message.late:
            for edge in edges_of(message.input):
                if edge.value:
                    self._push(edge.time_ns, event="input", seat=edge.seat, input=edge.control)
        for event in message.events:
            self._push(event.at_ns, event=event.name, attempt=event.attempt)

    def _push(self, time_ns: int, **marker: object) -> None:
        self._outlet.push_sample([json.encode(marker).decode()], (time_ns - self._offset_ns) / 1e9)
