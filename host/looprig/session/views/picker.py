"""Lets a seat work a Choice or a Slider with its buttons, however few it has.

With a button for each option, each gives its own. With fewer, a mark moves through the options:

    three or more   the first moves it back, the second moves it on, and the last one answers
    two             the first moves it on, and the second answers
    one             it moves it on, and two seconds' rest answer
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from looprig.engine.display.controls import Choice, Slider, Value, fitted
from looprig.engine.display.scene import Scene, controls_in
from looprig.engine.inputs import Answered, Edge, Samples
from looprig.engine.stage import to_ns

_REST_NS = to_ns(2)
_DOUBLE_PRESS_NS = to_ns(0.25)
_MOST_STOPS = 20  # of a slider's


@dataclass
class _Turn:
    """How far a seat has got with the controls of one `occasion`, such as a trial."""

    occasion: object
    done: set[str] = field(default_factory=set)
    place: int | None = None
    marked: Answered | None = None  # what it would answer now
    due_ns: int | None = None


class Picker:
    """The buttons work the first control that they have not yet answered."""

    def __init__(self) -> None:
        self._turns: dict[int, _Turn] = {}
        self._answered_ns: dict[int, int] = {}

    @property
    def due_ns(self) -> int | None:
        """When a rest will next give an answer."""
        return min((turn.due_ns for turn in self._turns.values() if turn.due_ns), default=None)

    def press(
        self, press: Edge | Samples, button: int, buttons: int, view: Scene | None, occasion: object
    ) -> Answered | None:
        """The seat has pressed this one of its buttons, counted from 0."""
        seat, turn = press.seat, self._turn_of(press.seat, view, occasion)
        controls = [
            control
            for control in controls_in(view).values()
            if isinstance(control, Choice | Slider)
        ]
        if (
            not controls
            or press.time_ns < self._answered_ns.get(seat, -math.inf) + _DOUBLE_PRESS_NS
        ):
            return None
        if all(control.name in turn.done for control in controls):
            turn.done.clear()
        control = next(control for control in controls if control.name not in turn.done)
        stops = stops_of(control)
        if isinstance(control, Choice) and len(stops) <= buttons:
            place, is_answer = (0 if len(stops) == 1 else button), True
        elif buttons > 1 and button == buttons - 1:
            place, is_answer = turn.place, True
        elif buttons > 2 and button == 0:
            place, is_answer = ((turn.place or 0) - 1) % len(stops), False
        else:
            place, is_answer = (0 if turn.place is None else turn.place + 1) % len(stops), False
        if place is None or place >= len(stops):
            return None
        when = press.time_ns, press.error_ns, press.stamp
        turn.place, turn.marked = (
            place,
            Answered(seat, control.name, stops[place], press.source, *when),
        )
        turn.due_ns = press.time_ns + _REST_NS if buttons == 1 else None
        return self._give(turn) if is_answer else None

    def rested(self, time_ns: int) -> list[Answered]:
        """The answers that a rest has given. Each has the time of the seat's last press."""
        due = [turn for turn in self._turns.values() if turn.due_ns and turn.due_ns <= time_ns]
        return list(map(self._give, due))

    def with_mark(self, seat: int, view: Scene, occasion: object) -> Scene:
        """The view, showing where the seat's buttons have got to."""
        if seat not in self._turns or not (marked := self._turn_of(seat, view, occasion).marked):
            return view
        control = controls_in(view)[marked.name]
        shapes = (
            replace(shape, value=marked.value) if shape is control else shape
            for shape in view.shapes
        )
        return replace(view, shapes=tuple(shapes))

    def _turn_of(self, seat: int, view: Scene | None, occasion: object) -> _Turn:
        turn = self._turns.get(seat)
        is_gone = turn and turn.marked and turn.marked.name not in controls_in(view)
        if turn is None or turn.occasion != occasion or is_gone:
            turn = self._turns[seat] = _Turn(occasion)
        return turn

    def _give(self, turn: _Turn) -> Answered:
        answered, turn.marked, turn.place, turn.due_ns = turn.marked, None, None, None
        assert answered
        turn.done.add(answered.name)
        self._answered_ns[answered.seat] = answered.time_ns
        return answered


def stops_of(control: Choice | Slider) -> Sequence[Value]:
    """All that buttons can choose. A fine slider is gone through in twentieths."""
    if isinstance(control, Choice):
        return control.options
    span = control.high - control.low
    stride = max(control.step, span / _MOST_STOPS)
    places = (control.low + stride * n for n in range(math.ceil(span / stride) + 1))
    return list(dict.fromkeys(fitted(control, place) for place in places))
