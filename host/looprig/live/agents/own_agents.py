"""Runs a user's agents in a child process, so that they can think, fail or hang without harm."""

import asyncio
import pickle
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn, Self

from looprig.agents.agent import Holds, Move, Plan
from looprig.agents.paced import Pace, Verdict
from looprig.experiment.experiment import Experiment
from looprig.live.agents.messages import Begin, Decide, Failure, Reply, See, Verdicts
from looprig.live.component import Component, Inbox
from looprig.session.events import Arrived, Left
from looprig.session.sources import source_named
from looprig.system.children import dismiss, spawn_module
from looprig.system.clock import now_ns

_LOOK_S = 0.25
_STARTING_S, _SILENT_S, _MOST_LAG_S = 60, 1, 5


@dataclass
class _Question:
    """`waited_s` is counted in looks and not on the clock, so that a stalled host blames nobody."""

    asked_ns: int
    waited_s: float = 0


class AgentProcess:
    """Stands for the child's agents before the scheduler, and passes its requests on.

    `questions` are those that have not been answered, by seat. While it `is_lagging`, it is shown
    and asked nothing more.
    """

    def __init__(self, experiment: Experiment, name: str) -> None:
        self.source, self.rhythms = f"agent:{name}", experiment.rhythms(name)
        self.questions: dict[int, _Question] = {}
        self.is_lagging = False
        self._seed, self._life = experiment.seed, 0
        self._pace = Pace(self.rhythms, self._seed, holds=lambda seat: False)
        self._given: list[tuple[int, Verdict, int]] = []  # with the seat, and how long it took
        self._child = spawn_module("looprig.live.agents.process")
        self._requests: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._requests.put((experiment.document(), experiment.folder, name))
        threading.Thread(target=self._feed, daemon=True).start()

    def afresh(self, holds: Holds) -> Self:
        """Makes the agents begin anew. What they are still thinking about is forgotten."""
        self._life += 1
        self._pace = Pace(self.rhythms, self._seed, holds)
        self.questions.clear()
        self._given.clear()
        self._requests.put(Begin(self._life))
        return self

    def watch(
        self, now_ns: int, observe: Callable[[int], Any], pressed: Sequence[int]
    ) -> int | None:
        if self.is_lagging:
            return None
        self._requests.put(See({seat: observe(seat) for seat in self.rhythms}, pressed))
        return now_ns if self._given else self._pace.wake_ns

    def act(self, now_ns: int) -> Plan:
        """What has been given in a pause counts at that pause's end."""
        moves: list[Move] = []
        for seat, verdict, took_ns in self._given:
            moves += self._pace.give(seat, verdict, now_ns, took_ns)
        self._given.clear()
        if self.is_lagging:
            return Plan(moves)
        if due := self._pace.take_due(now_ns):
            self.ask(due)
        return Plan(moves, self._pace.wake_ns)

    def ask(self, seats: Sequence[int]) -> None:
        """For these seats' decisions."""
        self.questions |= {seat: _Question(now_ns()) for seat in seats}
        self._requests.put(Decide(seats))

    def take(self, verdicts: Verdicts) -> None:
        """Keeps them for the next `act`."""
        if verdicts.life == self._life:
            for seat, verdict in verdicts.by_seat.items():
                self._given.append((seat, verdict, now_ns() - self.questions.pop(seat).asked_ns))

    def replies(self) -> Iterator[Reply]:
        """Blocks for each."""
        assert self._child.stdout
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            while True:
                yield pickle.load(self._child.stdout)
        yield Failure("its process has ended")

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
    """Hands a process's verdicts to the scheduler, and turns its silence into a dropout."""

    def __init__(self, process: AgentProcess, inbox: Inbox) -> None:
        self._process, self._inbox = process, inbox
        self._silent_s = 0.0
        self._has_replied = self._is_present = self._is_closed = False

    async def start(self) -> None:
        loop = asyncio.get_running_loop()

        def hear() -> None:
            with suppress(RuntimeError):  # the loop may have closed
                for reply in self._process.replies():
                    loop.call_soon_threadsafe(self._take_reply, reply)

        self._process.ask([])
        threading.Thread(target=hear, daemon=True).start()
        self._inbox.spawn(self._watch())

    async def close(self, end_ns: int) -> None:
        self._is_closed = True

    async def _watch(self) -> NoReturn:
        process = self._process
        while True:
            await asyncio.sleep(_LOOK_S)
            is_awaited = process.questions or not self._has_replied
            self._silent_s = self._silent_s + _LOOK_S if is_awaited else 0
            for question in process.questions.values():
                question.waited_s += _LOOK_S
            if not process.is_lagging and (trouble := self._trouble()):
                self._take_reply(Failure(trouble))

    def _trouble(self) -> str | None:
        if not self._has_replied:
            return "it has not started" if self._silent_s > _STARTING_S else None
        for seat, question in self._process.questions.items():
            patience_s = self._process.rhythms[seat].patience_s
            if patience_s and question.waited_s > patience_s:
                return f"it has not decided within its patience_s of {patience_s:g} s"
            if not patience_s and (self._silent_s > _SILENT_S or question.waited_s > _MOST_LAG_S):
                return "it hangs, or cannot keep up; a decide that takes long must be async"
        return None

    def _take_reply(self, reply: Reply) -> None:
        process, source = self._process, self._process.source
        if self._is_closed:
            return
        if isinstance(reply, Failure):
            process.is_lagging, self._is_present = True, False
            self._inbox.tell(Left(source_named(source), reply.reason, now_ns()))
            return
        self._has_replied, self._silent_s = True, 0
        process.take(reply)
        if not self._is_present and not process.questions:
            process.is_lagging, self._is_present = False, True
            self._inbox.tell(Arrived(source_named(source)))
        self._inbox.rouse(source)
