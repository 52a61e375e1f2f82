"""Asks a user's agent, and turns its decisions into moves."""

import asyncio
import inspect
import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

from looprig.agents.agent import Hold, Move, Reach, Supply
from looprig.agents.own_agent import LONGEST_S, Agent, check_range, take_notes
from looprig.agents.paced import Thinking, Verdict
from looprig.engine.display.controls import is_value
from looprig.engine.plain import to_plain
from looprig.engine.task import Answer, Press, Task, defines, heeds_releases


class OwnMind:
    """A user's agent, with the last that it has seen."""

    def __init__(self, agent: Agent, seat: int, task: type[Task[Any, Any]]) -> None:
        self._agent, self._seat, self._task = agent, seat, task
        self._is_slow = inspect.iscoroutinefunction(agent.decide)
        self._takes_answers = defines(task, "on_answer")
        self._view: Any = None

    def see(self, view: Any, pressed: bool) -> None:
        self._view = view
        self._agent.see(view, pressed)

    def decide(self) -> Verdict | Thinking:
        if self._is_slow:
            return self._think(self._agent.decide(self._view))
        return self._verdict(self._agent.decide(self._view), latency_s=0)

    async def _think(self, deciding: Any) -> Verdict:
        """Deciding at once to do nothing takes no time, in a simulation as in a session."""
        has_waited: list[bool] = []
        asyncio.get_running_loop().call_soon(has_waited.append, True)
        try:
            decision = await deciding
        except (SystemExit, asyncio.CancelledError) as error:
            if (thinking := asyncio.current_task()) and thinking.cancelling():
                raise
            raise RuntimeError(f"decide was ended by {type(error).__name__}") from None
        check_range("latency_s", self._agent.latency_s, 0, LONGEST_S)
        verdict = self._verdict(decision, self._agent.latency_s)
        return verdict if has_waited or verdict.moves or verdict.notes else Verdict()

    def _verdict(self, decision: Any, latency_s: float) -> Verdict:
        return Verdict(list(self._moves(decision)), take_notes(self._agent), latency_s)

    def _moves(self, decision: Any) -> Iterator[Move]:
        task, seat = self._task, self._seat
        if isinstance(decision, Mapping):
            for name, value in to_plain(dict(decision)).items():
                yield self._named_move(name, value)
        elif isinstance(decision, str) and decision in task.signals:
            yield from (Supply(seat, decision, value, 0) for value in (1, 0))
        elif task.stick and _is_deflection(decision):
            yield self._named_move(task.stick, decision)
        elif decision in task.buttons or (decision == True and task.buttons):  # noqa: E712 - NumPy's too
            button = decision if isinstance(decision, str) else task.buttons[0]
            if heeds_releases(task):
                yield from (Hold(seat, button, is_down, 0) for is_down in (True, False))
            else:
                yield Press(seat, button, 0)
        elif decision:
            names = [repr(name) for name in (*task.buttons, *task.signals)]
            allowed = [*names, *(["(x, y)"] if task.stick else []), "a dict", "None"]
            raise ValueError(f"decide gave {decision!r}, and not {' or '.join(allowed)}")

    def _named_move(self, name: object, value: Any) -> Move:
        task, seat = self._task, self._seat
        if isinstance(name, str):
            if name in task.signals or name in task.channels:
                is_number = isinstance(value, int | float) and math.isfinite(value)
                if is_number and (name in task.channels or value in (0, 1)):
                    return Supply(seat, name, float(value), 0)
            elif name in task.buttons and value in (True, False):
                return Hold(seat, name, bool(value), 0)
            elif name == task.stick and _is_deflection(value):
                return Reach(seat, name, 0, 1000, [(float(value[0]), float(value[1]))])
            elif self._takes_answers and is_value(value):
                return Answer(seat, name, value, 0)
        raise ValueError(f"decide gave {name!r}: {value!r}, which no control or input can take")


def _is_deflection(value: Any) -> bool:
    return (
        isinstance(value, tuple | list)
        and len(value) == 2
        and all(isinstance(axis, Real) and math.isfinite(axis) for axis in value)
    )
