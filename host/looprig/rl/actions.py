"""The actions of a seat, which follow from its task's buttons, stick, controls and signals."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from looprig.agents.agent import Hold, Move, Pick, Reach, Supply
from looprig.engine.display.controls import Choice, Control, Slider
from looprig.engine.task import Press, Task, heeds_releases
from looprig.errors import InputError

_WAYS = ((0, 0), (0, 1), (0, -1), (-1, 0), (1, 0))  # none, up, down, left and right


@dataclass(frozen=True)
class _Part:
    """`moves` gets a seat, an action of the `space` and a time."""

    space: spaces.Space[Any]
    moves: Callable[[int, Any, int], list[Move]]


class Actions:
    """With more than one kind of input, the `space` is a Dict."""

    def __init__(self, task: type[Task[Any, Any]], controls: Mapping[str, Control]) -> None:
        self._parts = dict(_parts_of(task, controls)) or {"": _choice(0, Press)}
        self.space: spaces.Space[Any] = next(iter(self._parts.values())).space
        if len(self._parts) > 1:
            self.space = spaces.Dict({name: part.space for name, part in self._parts.items()})

    def moves(self, seat: int, action: Any, time_ns: int) -> list[Move]:
        """Raises InputError for what is no action. Numbers past a Box's ends count as those."""
        try:
            if len(self._parts) == 1:
                return next(iter(self._parts.values())).moves(seat, action, time_ns)
            parts = self._parts.items()
            return [
                move for name, part in parts for move in part.moves(seat, action[name], time_ns)
            ]
        except (LookupError, TypeError, ValueError):
            raise InputError(f"{action!r} is no action of {self.space}") from None


def _parts_of(
    task: type[Task[Any, Any]], controls: Mapping[str, Control]
) -> Iterator[tuple[str, _Part]]:
    buttons, stick = task.buttons, task.stick
    if buttons and heeds_releases(task):
        yield "buttons", _levels(buttons)
    elif buttons:
        yield "buttons", _choice(len(buttons), lambda seat, n, ns: Press(seat, buttons[n], ns))
    if stick:
        yield "stick", _four_way(stick) if task.is_four_way else _stick(stick)
    for name, control in controls.items():
        if isinstance(control, Choice):
            yield name, _options(name, len(control.options))
        elif isinstance(control, Slider):
            yield name, _slider(name)
    if task.signals:
        yield "signals", _levels(task.signals)
    if task.channels:
        yield "channels", _channels(task.channels)


def _choice(count: int, move: Callable[[int, Any, int], Move]) -> _Part:
    """0 does nothing, and the others make a move with a number from 0."""

    def moves(seat: int, action: Any, time_ns: int) -> list[Move]:
        number = _whole(action, count + 1)
        return [move(seat, number - 1, time_ns)] if number else []

    return _Part(spaces.Discrete(count + 1), moves)


def _options(name: str, count: int) -> _Part:
    return _choice(count, lambda seat, number, time_ns: Pick(seat, name, number, time_ns))


def _levels(names: Sequence[str]) -> _Part:
    def moves(seat: int, action: Any, time_ns: int) -> list[Move]:
        levels = zip(names, np.ravel(action), strict=True)
        return [Hold(seat, name, bool(_whole(level, 2)), time_ns) for name, level in levels]

    return _Part(spaces.Discrete(2) if len(names) == 1 else spaces.MultiBinary(len(names)), moves)


def _four_way(stick: str) -> _Part:
    def moves(seat: int, action: Any, time_ns: int) -> list[Move]:
        return [Reach(seat, stick, time_ns, 1000, [_WAYS[_whole(action, len(_WAYS))]])]

    return _Part(spaces.Discrete(len(_WAYS)), moves)


def _stick(stick: str) -> _Part:
    def moves(seat: int, action: Any, time_ns: int) -> list[Move]:
        x, y = _numbers(action)
        return [Reach(seat, stick, time_ns, 1000, [(x, y)])]

    return _Part(spaces.Box(-1, 1, (2,)), moves)


def _slider(name: str) -> _Part:
    def moves(seat: int, action: Any, time_ns: int) -> list[Move]:
        (share,) = _numbers(action)
        return [Pick(seat, name, share, time_ns)]

    return _Part(spaces.Box(0, 1, (1,)), moves)


def _channels(names: Sequence[str]) -> _Part:
    def moves(seat: int, action: Any, time_ns: int) -> list[Move]:
        values = zip(names, _numbers(action), strict=True)
        return [Supply(seat, name, value, time_ns) for name, value in values]

    return _Part(spaces.Box(-np.inf, np.inf, (len(names),)), moves)


def _whole(action: Any, bound: int) -> int:
    number = action.item() if isinstance(action, np.ndarray | np.generic) else action
    if number not in range(bound):
        raise ValueError(number)
    return int(number)


def _numbers(action: Any) -> list[float]:
    numbers = np.ravel(action).astype(float).tolist()
    if not all(map(math.isfinite, numbers)):
        raise ValueError(numbers)
    return numbers
