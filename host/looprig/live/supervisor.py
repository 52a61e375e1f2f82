"""Runs a session's jobs, and keeps the first reason for which the session has to end."""

import asyncio
import logging
from collections.abc import Coroutine, Sequence
from typing import Any

from looprig.errors import InputError
from looprig.experiment.own_code import blame
from looprig.files import as_text

FINISHED = "finished"
_log = logging.getLogger(__name__)

Job = Coroutine[Any, Any, Any]


class Supervisor:
    def __init__(self, own_code: Sequence[str]) -> None:
        self.reason = ""
        self.input_error: InputError | None = None
        self._own_code = own_code
        self._is_over = asyncio.Event()
        self._workers: list[asyncio.Task[Any]] = []

    def work(self, job: Job) -> None:
        """Runs a job until the workers are dismissed."""
        self._workers.append(self.watch(job))

    def watch(self, job: Job) -> asyncio.Task[Any]:
        """What the job raises ends the session."""

        def check(worker: asyncio.Task[Any]) -> None:
            if not worker.cancelled() and isinstance(error := worker.exception(), Exception):
                self.end_for_task(error)

        worker = asyncio.create_task(job)
        worker.add_done_callback(check)
        return worker

    def dismiss_workers(self) -> None:
        for worker in self._workers:
            worker.cancel()

    async def wait(self) -> None:
        await self._is_over.wait()

    async def after_the_end(self, job: Job) -> None:
        """Ctrl-C, or a second order to end, cuts it short."""
        self._is_over.clear()
        worker = self.watch(job)
        worker.add_done_callback(lambda _: self._is_over.set())
        await self._is_over.wait()
        worker.cancel()
        await asyncio.wait([worker])

    def end(self, reason: str) -> None:
        self.reason = self.reason or as_text(reason)
        self._is_over.set()

    def end_for_task(self, error: Exception | None) -> None:
        if error is None:
            self.end(FINISHED)
        elif isinstance(error, InputError):
            self.end(str(error))
        elif self._own_code:
            self.end(blame(self._own_code, error))
        else:
            if not self.reason:
                _log.error("The session cannot go on.", exc_info=error)
            self.end(f"{type(error).__name__}: {error}")

    def end_for_input(self, error: InputError) -> None:
        self.input_error = error
        self.end(str(error))
