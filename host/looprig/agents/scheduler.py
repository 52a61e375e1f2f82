"""Runs agents beside an engine. Their actions become ordinary inputs."""

import heapq
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from looprig.agents.agent import Actor, Move, Reach, Supply
from looprig.core.cursor import Calibration
from looprig.engine.controls import fitted
from looprig.engine.engine import RUNNING, Engine, Step, TaskError
from looprig.engine.inputs import (
    Answered,
    Chord,
    Edge,
    Input,
    Readings,
    Samples,
    Signal,
    Tick,
    edges_of,
)
from looprig.engine.task import Answer, Press

AGENT_CALIBRATION = Calibration(low=(0, 0), centre=(32767, 32767), high=(65534, 65534), dead_zone=0)
_SAMPLES_PER_BLOCK = 4


@dataclass(slots=True)
class Player:
    """An agent and its seats. In a seat that another source holds, it only watches."""

    create: Callable[[], Actor[Any]]
    source: str
    seats: Collection[int]
    wake_ns: int | None = None
    agent: Actor[Any] = field(init=False)

    def begin(self) -> None:
        self.agent, self.wake_ns = self.create(), None


class Scheduler:
    """All inputs go through `apply`. Call `advance` at `due_ns`, which is on the host's clock.

    An answer that `holds_back` takes is not applied. Whoever has taken it applies it later.
    """

    def __init__(self, engine: Engine, players: Sequence[Player]) -> None:
        self.engine = engine
        self.on_step: Callable[[Step], None] = lambda step: None
        self.holds_back: Callable[[Answered], bool] = lambda answered: False
        self._players = players
        self._planned: list[tuple[int, int, str, Move]] = []
        self._order = count()
        self._begin()

    @property
    def due_ns(self) -> int | None:
        if self.engine.status is not RUNNING:
            return None
        stage = self.engine.stage
        due_ns = stage.next_timer_ns()
        if self._planned and (due_ns is None or self._planned[0][0] < due_ns):
            due_ns = self._planned[0][0]
        for player in self._players:
            if player.wake_ns is not None and (due_ns is None or player.wake_ns < due_ns):
                due_ns = player.wake_ns
        return None if due_ns is None else due_ns + stage.host_offset_ns

    def apply(self, applied_ns: int, input: Input) -> bool:
        """Tells whether the task has run, and so whether `due_ns` may have changed."""
        if isinstance(input, Answered) and self.holds_back(input):
            return False
        try:
            step = self.engine.step(applied_ns, input)
        except TaskError as failure:
            self.on_step(failure.step)
            raise failure.error from None
        self.on_step(step)
        if step.changed and self._players:
            if self.engine.task is not self._task:
                self._begin()
            pressed = _pressed_seats(step)
            now_ns, observe = self.engine.stage.now_ns, self.engine.task.observe
            for player in self._players:
                own = [seat for seat in pressed if seat in player.seats]
                player.wake_ns = player.agent.watch(now_ns, observe, own)
        return step.changed

    def fire_timers(self, applied_ns: int) -> None:
        """Gives due timers a step of their own, so that the agents see what they changed."""
        if (timer_ns := self.engine.due_ns) is not None and timer_ns <= applied_ns:
            self.apply(applied_ns, Tick())

    def advance(self, applied_ns: int) -> None:
        """Fires the timers, wakes the agents and applies the actions that are due."""
        self.fire_timers(applied_ns)
        if self.engine.status is not RUNNING:
            return
        now_ns = applied_ns - self.engine.stage.host_offset_ns
        # All decide before any acts, so that agents in lockstep see the same state.
        for player in self._players:
            if player.wake_ns is not None and player.wake_ns <= now_ns:
                self._wake(player, now_ns)
        while self._planned and self._planned[0][0] <= now_ns:
            for input in self._take_instant():
                self.apply(applied_ns, input)

    def _begin(self) -> None:
        """After practice the task begins anew, and so do the agents."""
        self._task = self.engine.task
        self._planned.clear()
        for player in self._players:
            player.begin()

    def _wake(self, player: Player, now_ns: int) -> None:
        plan = player.agent.act(now_ns)
        player.wake_ns = plan.wake_ns
        for action in plan.actions:
            for due_ns, part in _parts(action):
                heapq.heappush(self._planned, (due_ns, next(self._order), player.source, part))

    def _take_instant(self) -> list[Input]:
        """The inputs for the actions that are planned for the earliest time."""
        instant_ns, offset_ns = self._planned[0][0], self.engine.stage.host_offset_ns
        edges: list[Edge] = []
        inputs: list[Input] = []
        while self._planned and self._planned[0][0] == instant_ns:
            _, _, source, action = heapq.heappop(self._planned)
            if not may_act(action, source, self.engine):
                continue
            input = as_input(action, source, self.engine, offset_ns)
            if isinstance(input, Edge):
                edges.append(input)
            else:
                inputs.append(input)
        return [*inputs, Chord(tuple(edges))] if len(edges) > 1 else [*inputs, *edges]


def _pressed_seats(step: Step) -> list[int]:
    if isinstance(step.input, Answered) and not step.late:
        return [step.input.seat]
    return [] if step.late else [edge.seat for edge in edges_of(step.input) if edge.value]


def _parts(action: Move) -> Iterator[tuple[int, Move]]:
    """A reach arrives as a stick's samples do: in blocks, each once its last sample is taken."""
    if not isinstance(action, Reach):
        yield action.time_ns, action
        return
    interval_ns = action.interval_us * 1000
    for first in range(0, len(action.deflections), _SAMPLES_PER_BLOCK):
        block = action.deflections[first : first + _SAMPLES_PER_BLOCK]
        time_ns = action.time_ns + first * interval_ns
        part = Reach(action.seat, action.control, time_ns, action.interval_us, block)
        yield time_ns + (len(block) - 1) * interval_ns, part


def may_act(move: Move, source: str, engine: Engine) -> bool:
    """Only in a seat that it holds. A script needs none."""
    return move.seat is None or engine.is_held_by(move.seat, source)


def as_input(move: Move, source: str, engine: Engine, offset_ns: int, error_ns: int = 0) -> Input:
    """A number goes to its slider's nearest step, as a finger's place does."""
    time_ns = move.time_ns + offset_ns
    match move:
        case Press():
            return Edge(move.seat, move.control, 1, source, time_ns, error_ns)
        case Reach():
            return as_samples(move, source, offset_ns, error_ns)
        case Answer():
            value = fitted(engine.controls_of(move.seat).get(move.name), move.value)
            return Answered(move.seat, move.name, value, source, time_ns, error_ns)
        case Supply(_, name, value) if name in type(engine.task).signals:
            return Signal(name, int(value), source, time_ns, error_ns, name=name)
        case Supply(_, name, value):
            return Readings(name, name, "", value, 0, 0, (0,), source, time_ns, error_ns)


def as_samples(reach: Reach, source: str, offset_ns: int, error_ns: int = 0) -> Samples:
    centre = AGENT_CALIBRATION.centre[0]
    x, y = (
        tuple(round(centre * (1 + max(-1, min(1, value)))) for value in axis)
        for axis in zip(*reach.deflections, strict=True)
    )
    offsets_us = tuple(index * reach.interval_us for index in range(len(x)))
    return Samples(
        reach.seat, reach.control, offsets_us, x, y, source, reach.time_ns + offset_ns, error_ns
    )
