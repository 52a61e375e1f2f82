"""Plays a task without looking at it, and so without any agent."""

from collections.abc import Iterator

from looprig.core.random import Random
from looprig.engine.display.controls import Choice, Slider, Value
from looprig.engine.engine import Engine, Status, Step
from looprig.engine.inputs import (
    Answered,
    Edge,
    Input,
    Pause,
    Play,
    Readings,
    Samples,
    Seating,
    Signal,
    Tick,
)
from looprig.engine.stage import to_ns

_HAND = "keyboard"


def opening(seats: int) -> list[Input]:
    """Gives every seat to the blind player, and starts the task."""
    return [*(Seating(seat, "human", _HAND) for seat in range(seats)), Play()]


def play_blindly(engine: Engine) -> Iterator[Step]:
    """Any inputs, and mostly the task's timers as they fall due, until the task is finished."""
    random, now_ns = Random(0, "foresight"), 0
    yield from (engine.step(0, input) for input in opening(engine.stage.seats))
    while not engine.stage.is_finished:
        if (due_ns := engine.due_ns) is not None and random.below(3):
            now_ns = max(now_ns, due_ns)
            yield engine.step(now_ns, Tick())
        else:
            now_ns += to_ns(0.3)
            yield engine.step(now_ns, any_input(engine, random, now_ns))


def any_input(engine: Engine, random: Random, now_ns: int) -> Input:
    """Anything that a seat or the operator could do now."""
    task, seat = type(engine.task), random.below(engine.stage.seats)
    when = _HAND, now_ns - to_ns(random.uniform(0, 0.3))
    inputs: list[Input] = [
        Edge(seat, button, int(random.below(3) > 0), *when) for button in task.buttons
    ]
    if task.stick:
        x, y = random.below(65536), random.below(65536)
        inputs.append(Samples(seat, task.stick, (0,), (x,), (y,), *when))
    inputs += (
        Signal(signal, int(random.below(3) > 0), *when, name=signal) for signal in task.signals
    )
    for name in task.channels:
        value = random.uniform(-1, 1) * 10 ** random.below(4)
        inputs.append(Readings(name, name, "", value, 0, 0, (0,), *when))
    for name, control in engine.controls_of(seat).items():
        values: list[Value] = ["=1+1 <b>{x}</b>"]
        if isinstance(control, Choice | Slider):
            values = (
                [*control.options] if isinstance(control, Choice) else [control.low, control.high]
            )
        inputs.append(Answered(seat, name, values[random.below(len(values))], *when))
    if engine.status is Status.PAUSED and random.below(2):
        return Play()
    return inputs[random.below(len(inputs))] if inputs and random.below(20) else Pause("by chance")
