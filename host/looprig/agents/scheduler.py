"""Runs agents beside an engine. Their actions become ordinary inputs."""

import heapq
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

from looprig.agents.agent import Actor, Hold, Holds, Move, Reach
from looprig.agents.mimic import Mimic, Timing
from looprig.agents.moves import as_input, blocks_of
from looprig.engine.engine import RUNNING, Engine, Step, TaskError
from looprig.engine.inputs import Answered, Chord, Edge, Input, Release, Seating, Tick
from looprig.engine.task import Press


@dataclass(slots=True)
class Player:
    """An agent and its seats. In a seat that another source holds, it only watches.

    In a seat that has one of `timings`, it moves when that person would have.
    """

    create: Callable[[Holds], Actor[Any]]
    source: str
    seats: Collection[int]
    timings: Mapping[int, Timing] = field(default_factory=dict)
    wake_ns: int | None = None
    agent: Actor[Any] = field(init=False)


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
        self._down: set[tuple[int, str, str]] = set()  # what agents hold: seat, control, source
        self._mimics: dict[tuple[int | None, str], Mimic] = {}  # by seat and source
        self._begin()

    @property
    def due_ns(self) -> int | None:
        """The host time of the next timer, planned move or decision. None unless the task runs."""
        if self.engine.status is not RUNNING:
            return None
        stage = self.engine.stage
        due_ns = stage.next_timer_ns()
        if self._planned and (due_ns is None or self._planned[0][0] < due_ns):
            due_ns = self._planned[0][0]
        for player in self._players:
            if player.wake_ns is not None and (due_ns is None or player.wake_ns < due_ns):
                due_ns = player.wake_ns
        for mimic in self._mimics.values():
            if (free_ns := mimic.due_ns) is not None and (due_ns is None or free_ns < due_ns):
                due_ns = free_ns
        return None if due_ns is None else due_ns + stage.host_offset_ns

    def apply(self, applied_ns: int, input: Input) -> None:
        """Gives the engine an input, and lets the agents see what came of it."""
        if type(input) is Answered and self.holds_back(input):
            return
        try:
            self.step(applied_ns, input)
        except TaskError as failure:
            raise failure.error from None

    def step(self, applied_ns: int, input: Input) -> Step:
        """The same, but like the engine's method of this name, and with nothing held back."""
        if self._down and isinstance(input, Release | Seating):
            self._let_go(input)
        try:
            step = self.engine.step(applied_ns, input)
        except TaskError as failure:
            self.on_step(failure.step)
            raise
        self.on_step(step)
        if step.changed and self._players:
            if self.engine.task is not self._task:
                self._begin()
            pressed = _pressed_seats(step)
            now_ns, observe = self.engine.stage.now_ns, self.engine.task.observe
            for player in self._players:
                own = pressed and [seat for seat in pressed if seat in player.seats]
                player.wake_ns = player.agent.watch(now_ns, observe, own)
        return step

    def rouse(self, source: str) -> None:
        """This agent has something to do at the next `advance`."""
        for player in self._players:
            if player.source == source:
                player.wake_ns = 0

    def fire_timers(self, applied_ns: int) -> None:
        """Gives due timers a step of their own, so that the agents see what they changed."""
        if self.engine.is_due(applied_ns):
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
        for (_, source), mimic in self._mimics.items():
            for move in mimic.take_due(now_ns):
                self._plan(move, source)
        while self._planned and self._planned[0][0] <= now_ns:
            for input in self._take_instant():
                self.apply(applied_ns, input)

    def _begin(self) -> None:
        """After practice the task begins anew, and so do the agents."""
        engine, self._task = self.engine, self.engine.task
        self._planned.clear()
        self._down.clear()
        for player in self._players:
            player.agent = player.create(partial(engine.is_held_by, source=player.source))
            player.wake_ns = None
            for seat, timing in player.timings.items():
                self._mimics[seat, player.source] = Mimic(seat, timing, engine.stage)

    def _wake(self, player: Player, now_ns: int) -> None:
        plan, source = player.agent.act(now_ns), player.source
        player.wake_ns = plan.wake_ns
        for move in plan.actions:
            if not (self._mimics and self._is_put_off(move, source, now_ns)):
                self._plan(move, source)

    def _is_put_off(self, move: Move, source: str, now_ns: int) -> bool:
        """Until the time at which a person would have moved. What is down already is not."""
        mimic = self._mimics.get((move.seat, source))
        is_down = isinstance(move, Hold) and (move.seat, move.control, source) in self._down
        return bool(mimic and not is_down and mimic.holds_back(move, now_ns))

    def _plan(self, move: Move, source: str) -> None:
        if isinstance(move, Reach):
            for due_ns, block in blocks_of(move):
                heapq.heappush(self._planned, (due_ns, next(self._order), source, block))
        else:
            heapq.heappush(self._planned, (move.time_ns, next(self._order), source, move))

    def _take_instant(self) -> list[Input]:
        """The inputs for the moves that are planned for the earliest time."""
        planned, engine = self._planned, self.engine
        instant_ns, offset_ns = planned[0][0], engine.stage.host_offset_ns
        presses: list[Edge] = []
        inputs: list[Input] = []
        while planned and planned[0][0] == instant_ns:
            _, _, source, move = heapq.heappop(planned)
            if move.seat is not None and not engine.is_held_by(move.seat, source):
                continue  # only a script needs no seat
            if type(move) is Press:
                presses.append(Edge(move.seat, move.control, 1, source, move.time_ns + offset_ns))
                continue
            is_idle = isinstance(move, Hold) and not self._take_hold(move, source)
            if not is_idle and (input := as_input(move, source, engine)):
                inputs.append(input)
        return inputs + ([Chord(tuple(presses))] if len(presses) > 1 else [*presses])

    def _take_hold(self, hold: Hold, source: str) -> bool:
        """Tells whether it changes anything."""
        button = hold.seat, hold.control, source
        is_change = hold.is_down != (button in self._down)
        if is_change:
            self._down ^= {button}
        return is_change

    def _let_go(self, input: Release | Seating) -> None:
        """An agent that gets its seat back holds nothing there."""
        if isinstance(input, Release):
            self._down.discard((input.seat, input.control, input.source))
        elif not self.engine.is_held_by(input.seat, input.source):
            self._down = {button for button in self._down if button[0] != input.seat}


def _pressed_seats(step: Step) -> list[int]:
    input = step.input
    if step.late:
        return []
    if type(input) is Answered or (type(input) is Edge and input.value):
        return [input.seat]
    return [edge.seat for edge in input.edges if edge.value] if type(input) is Chord else []
