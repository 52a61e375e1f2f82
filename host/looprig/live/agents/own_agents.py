"""Runs a user's agents in a child process, so that they can fail or hang without harm."""

import asyncio
import pickle
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn, Self

from looprig.agents.agent import Move, Plan
from looprig.agents.paced import Pace
from looprig.agents.scheduler import as_input, may_act
from looprig.engine.engine import Engine
from looprig.experiment.experiment import Experiment
from looprig.experiment.seats import AgentSeat
from looprig.live.component import Component, Inbox
from looprig.session.events import Arrived, Left
from looprig.session.sources import source_named
from looprig.system.children import dismiss, spawn_module
from looprig.system.clock import now_ns

_LOOK_S, _SILENT_LOOKS, _STARTING_LOOKS = 0.25, 4, 240


_MOST_LAG_NS = 5_000_000_000

Answer = Sequence[Move] | str
"""The actions that were decided on, or why the agents have failed."""


class AgentProcess:
    """Stands for the child's agents before the scheduler, and passes its requests on.

    `asked_ns` has the time of each request that has not been answered. While it `is_lagging`, it is
    asked nothing more.
    """

    def __init__(self, experiment: Experiment, seats: Mapping[int, AgentSeat]) -> None:
        first = next(iter(seats.values()))
        assert first.kind
        self.source = first.source
        self.asked_ns: deque[int] = deque()
        self.is_lagging = False
        self._seats = list(seats)
        self._pace = Pace(first.kind.own_class.period_s, self._seats, experiment.seed)
        self._child = spawn_module("looprig.live.agents.process")
        self._requests: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._requests.put((experiment.document(), experiment.folder, first.agent))
        threading.Thread(target=self._feed, daemon=True).start()

    def afresh(self) -> Self:
        """Makes the agents begin anew."""
        self._requests.put(("begin",))
        return self

    def watch(self, now_ns: int, observe: Callable[[int], Any], pressed: Sequence[int]) -> int:
        if not self.is_lagging:
            self._requests.put(("see", {seat: observe(seat) for seat in self._seats}, pressed))
        return self._pace.wake_ns

    def act(self, now_ns: int) -> Plan:
        due = self._pace.take_due(now_ns)
        if not self.is_lagging:
            self.ask(due)
        return Plan((), self._pace.wake_ns)

    def ask(self, seats: Sequence[int]) -> None:
        """For these seats' decisions."""
        self.asked_ns.append(now_ns())
        self._requests.put(("decide", seats))

    def answers(self) -> Iterator[Answer]:
        """Blocks for each."""
        assert self._child.stdout
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            while True:
                yield pickle.load(self._child.stdout)
        yield "its process has ended"

    async def close(self) -> None:
        """Ends the child, also one that hangs."""
        self._requests.put(None)
        self._child.kill()
        await asyncio.to_thread(dismiss, self._child)

    def _feed(self) -> None:
        assert self._child.stdin
        with suppress(OSError, ValueError):
            while (request := self._requests.get()) is not None:
                pickle.dump(request, self._child.stdin)
                self._child.stdin.flush()


class OwnAgents(Component):
    """Turns a process's answers into inputs, and its silence into a dropout."""

    def __init__(self, process: AgentProcess, engine: Engine, inbox: Inbox) -> None:
        self._process, self._engine, self._inbox = process, engine, inbox
        self._answers = 0
        self._is_present = self._is_closed = False

    async def start(self) -> None:
        loop = asyncio.get_running_loop()

        def hear() -> None:
            with suppress(RuntimeError):  # the loop may have closed
                for answer in self._process.answers():
                    loop.call_soon_threadsafe(self._take_answer, answer)

        self._process.ask([])
        threading.Thread(target=hear, daemon=True).start()
        self._inbox.spawn(self._watch())

    async def close(self, end_ns: int) -> None:
        self._is_closed = True

    async def _watch(self) -> NoReturn:
        """Counts looks and not time, so that a stalled host blames no agent."""
        asked_ns = self._process.asked_ns
        while True:
            answers, was_waiting = self._answers, bool(asked_ns)
            looks = _SILENT_LOOKS if answers else _STARTING_LOOKS
            while looks and self._answers == answers:
                await asyncio.sleep(_LOOK_S)
                looks -= 1
            is_behind = asked_ns and answers and now_ns() - asked_ns[0] > _MOST_LAG_NS
            if (not looks and was_waiting) or is_behind:
                self._take_answer("it hangs, or cannot keep up")

    def _take_answer(self, answer: Answer) -> None:
        process, source = self._process, self._process.source
        if self._is_closed:
            return
        if isinstance(answer, str):
            process.is_lagging, self._is_present = True, False
            self._inbox.tell(Left(source_named(source), answer, now_ns()))
            return
        self._answers += 1
        asked_ns = process.asked_ns.popleft()
        error_ns = now_ns() - asked_ns
        if not (process.asked_ns or self._is_present):
            process.is_lagging, self._is_present = False, True
            self._inbox.tell(Arrived(source_named(source)))
        try:
            for action in answer:
                if may_act(action, source, self._engine):
                    # Timed from the question, so that a slow answer counts as late.
                    self._inbox.apply(as_input(action, source, self._engine, asked_ns, error_ns))
        except Exception as error:  # the task's, when it is asked for its controls
            self._inbox.fail(error)
