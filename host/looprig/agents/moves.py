"""Turns agents' moves into the engine's inputs."""

from looprig.agents.agent import Hold, Move, Pick, Reach, Supply, Thought
from looprig.core.cursor import Calibration
from looprig.engine.display.controls import Choice, Control, Slider, Value, fitted
from looprig.engine.engine import Engine
from looprig.engine.inputs import Answered, Decided, Edge, Input, Readings, Samples, Signal
from looprig.engine.task import Answer, Press

AGENT_CALIBRATION = Calibration(low=(0, 0), centre=(32767, 32767), high=(65534, 65534), dead_zone=0)
_SAMPLES_PER_BLOCK = 4


def blocks_of(move: Reach) -> list[tuple[int, Reach]]:
    """A reach comes in blocks, as a stick's samples do. Each has the time when it is due."""
    interval_ns, parts = move.interval_us * 1000, list[tuple[int, Reach]]()
    for first in range(0, len(move.deflections), _SAMPLES_PER_BLOCK):
        block = move.deflections[first : first + _SAMPLES_PER_BLOCK]
        time_ns = move.time_ns + first * interval_ns
        part = Reach(move.seat, move.control, time_ns, move.interval_us, block)
        parts.append((time_ns + (len(block) - 1) * interval_ns, part))
    return parts


def as_input(move: Move, source: str, engine: Engine) -> Input | None:
    """None for a pick that fits no control. A number goes to its slider's nearest step."""
    offset_ns = engine.stage.host_offset_ns
    time_ns = move.time_ns + offset_ns
    match move:
        case Press():
            return Edge(move.seat, move.control, 1, source, time_ns)
        case Reach():
            return as_samples(move, source, offset_ns)
        case Hold(seat, name, is_down) if name in type(engine.task).buttons:
            return Edge(seat, name, int(is_down), source, time_ns)
        case Hold(_, name, is_down):
            return Signal(name, int(is_down), source, time_ns, name=name)
        case Answer(seat, name, value):
            value = fitted(engine.controls_of(seat).get(name), value)
            return Answered(seat, name, value, source, time_ns)
        case Pick(seat, name, place):
            picked = _value_at(engine.controls_of(seat).get(name), place)
            return None if picked is None else Answered(seat, name, picked, source, time_ns)
        case Supply(_, name, value) if name in type(engine.task).signals:
            return Signal(name, int(value), source, time_ns, name=name)
        case Supply(_, name, value):
            return Readings(name, name, "", value, 0, 0, (0,), source, time_ns)
        case Thought(seat, asked_ns, took_ns, missed_steps, notes):
            is_outdated = asked_ns < engine.stage.boundary_ns
            return Decided(seat, source, time_ns, took_ns, is_outdated, missed_steps, notes)


def as_samples(reach: Reach, source: str, offset_ns: int, error_ns: int = 0) -> Samples:
    """An agent's reach, as the samples that a stick would have given."""
    centre = AGENT_CALIBRATION.centre[0]
    x, y = (
        tuple(round(centre * (1 + max(-1, min(1, value)))) for value in axis)
        for axis in zip(*reach.deflections, strict=True)
    )
    offsets_us = tuple(index * reach.interval_us for index in range(len(x)))
    return Samples(
        reach.seat, reach.control, offsets_us, x, y, source, reach.time_ns + offset_ns, error_ns
    )


def _value_at(control: Control | None, place: float) -> Value | None:
    if isinstance(control, Slider):
        return fitted(control, control.low + place * (control.high - control.low))
    if isinstance(control, Choice) and place < len(control.options):
        return control.options[int(place)]
    return None
