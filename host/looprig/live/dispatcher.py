"""Gives a session its clock, and carries its effects to the record and the components."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from typing import Any

from looprig.agents.scheduler import Scheduler
from looprig.engine.engine import RUNNING, Step
from looprig.engine.inputs import Input
from looprig.errors import InputError
from looprig.experiment.own.own_code import blame
from looprig.files import as_text
from looprig.live.component import Component, Job, Marked
from looprig.live.recorder import Recorder
from looprig.record.format.entries import Entry
from looprig.session.conductor import Conductor
from looprig.session.effects import Effect, Tell
from looprig.session.events import Halted, SessionEvent
from looprig.session.facts import Fact, Presence, Scored
from looprig.session.machine import Session
from looprig.session.phases import End
from looprig.system.clock import now_ns, precise_alarm

_LONGEST_SLEEP_NS = 200_000_000  # so that a stall can be told from a quiet task
_STALL_NS = 700_000_000
_log = logging.getLogger(__name__)

Tap = Callable[[Step, int], None]
"""Sees each step before anything else does, with the time at which a board's last bytes came."""


class Dispatcher:
    """It is the components' Inbox. `input_error` is the first that has ended the task."""

    def __init__(
        self, session: Session, scheduler: Scheduler, recorder: Recorder, tap: Tap | None
    ) -> None:
        self.conductor = Conductor(session, scheduler, self._emit, self._explain)
        self.is_done = asyncio.Event()
        self.input_error: InputError | None = None
        self.received_ns = 0
        self._session, self._scheduler, self._engine = session, scheduler, scheduler.engine
        self._recorder, self._tap = recorder, tap
        self._takers: dict[type, list[Callable[[Any], None]]] = {}
        self._jobs: set[asyncio.Task[Any]] = set()
        self._alarm = precise_alarm(self._advance)
        self._awake_ns = now_ns()
        self._loop, self._is_alarm_stale = asyncio.get_running_loop(), False

    def connect(self, components: Iterable[Component]) -> None:
        """A message goes to them in this order."""
        for component in components:
            for kind in component.takes:
                self._takers.setdefault(kind, []).append(component.take)

    def apply(self, input: Input) -> None:
        """Gives the engine an input."""
        self.conductor.apply(self._catch_up(), input)
        if not self._is_alarm_stale:  # it is set once for all inputs that have come together
            self._is_alarm_stale = True
            self._loop.call_soon(self._set_alarm)

    def tell(self, event: SessionEvent) -> None:
        """Gives the session an event. Raises InputError for a command that it refuses."""
        try:
            self.conductor.tell(self._catch_up(), event)
        finally:
            self._set_alarm()

    def rouse(self, source: str) -> None:
        """Lets this agent act now."""
        self._scheduler.rouse(source)
        self._advance()

    def record(self, entry: Entry) -> None:
        """Writes an entry to the record without passing it through the engine, and announces it."""
        self._recorder.write(entry, now_ns())
        self.announce(entry)

    def announce(self, message: object) -> None:
        """A component that fails does not keep the message from the others, or from the record."""
        for take in self._takers.get(type(message), ()):
            try:
                take(message)
            except Exception as error:
                self.fail(error)

    def spawn(self, job: Job) -> asyncio.Task[Any]:
        """Runs a job until the session is closed. What it raises ends the task."""
        task = asyncio.create_task(job)
        self._jobs.add(task)
        task.add_done_callback(self._check_job)
        return task

    def fail(self, error: Exception) -> None:
        """Ends the task for this error."""
        if isinstance(error, InputError):
            self.input_error = self.input_error or error
        self.tell(Halted(End.FAILED, self._explain(error)))

    async def close(self) -> None:
        """Ends the jobs and the clock."""
        self._alarm.close()
        await self.end_jobs()

    async def end_jobs(self) -> None:
        """After this, nothing more is recorded of the components."""
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)

    def _advance(self) -> None:
        self.conductor.advance(self._wake())
        self._set_alarm()

    def _catch_up(self) -> int:
        time_ns = self._wake()
        self.conductor.fire_timers(time_ns)
        return time_ns

    def _wake(self) -> int:
        before_ns = self._awake_ns
        time_ns = self._awake_ns = now_ns()
        if time_ns - before_ns > _STALL_NS and self._engine.status is RUNNING:
            self.conductor.bridge_stall(before_ns, time_ns)
        return time_ns

    def _set_alarm(self) -> None:
        due_ns, self._is_alarm_stale = self.conductor.due_ns, False
        if self._engine.status is RUNNING:
            latest_ns = self._awake_ns + _LONGEST_SLEEP_NS
            due_ns = latest_ns if due_ns is None else min(due_ns, latest_ns)
        elif self._session.is_done:
            self.is_done.set()
        self._alarm.set(due_ns)

    def _emit(self, message: Step | Effect) -> None:
        if isinstance(message, Step):
            if self._tap:
                self._tap(message, self.received_ns)
            if message.events or message.drives:
                self.announce(Marked(message.events, message.drives))
            self.announce(message)
            self._recorder.write(message, message.applied_ns)
        elif isinstance(message, Tell):
            _log.log(logging.WARNING if message.is_warning else logging.INFO, "%s", message.text)
        elif isinstance(message, Fact | Presence | Scored):
            self.record(message)
        else:
            self.announce(message)

    def _check_job(self, job: asyncio.Task[Any]) -> None:
        self._jobs.discard(job)
        if not job.cancelled() and isinstance(error := job.exception(), Exception):
            self.fail(error)

    def _explain(self, error: Exception) -> str:
        own_code = self._session.experiment.own_code
        if isinstance(error, InputError):
            return as_text(str(error))
        if own_code:
            return as_text(blame(own_code, error))
        if self._session.end is None:
            _log.error("The session cannot go on.", exc_info=error)
        return as_text(f"{type(error).__name__}: {error}")
