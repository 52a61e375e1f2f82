"""Runs jobs on this computer's cores or on a Dask cluster, with a progress bar."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from contextlib import ExitStack
from functools import cached_property
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from looprig.errors import InputError

J = TypeVar("J")
R = TypeVar("R")
_CONNECT_S = 10


class Workers(ExitStack):
    """A job and its function must survive pickling. No process starts before it is needed."""

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        super().__init__()
        self._count = count or os.cpu_count() or 1
        self._scheduler = scheduler

    def map(self, function: Callable[[J], R], jobs: Iterable[J], label: str) -> list[R]:
        """Runs all jobs, and returns their results in the jobs' order."""
        results = dict(self.each(function, jobs, label))
        return [results[index] for index in range(len(results))]

    def each(
        self, function: Callable[[J], R], jobs: Iterable[J], label: str
    ) -> Iterator[tuple[int, R]]:
        """Gives each result as it comes, with the index of its job."""
        jobs = list(jobs)
        if not self._scheduler and min(self._count, len(jobs)) <= 1:
            results = enumerate(map(function, jobs))
        else:
            futures = {self._executor.submit(function, job): n for n, job in enumerate(jobs)}
            results = ((futures.pop(done), done.result()) for done in as_completed(futures))
        console, is_hidden = Console(stderr=True), not sys.stderr.isatty()
        try:
            yield from track(
                results, label, len(jobs), console=console, transient=True, disable=is_hidden
            )
        except BrokenExecutor:
            raise InputError(
                "a worker was killed; if memory ran out, use fewer --workers"
            ) from None

    @cached_property
    def _executor(self) -> Executor:
        if self._scheduler:
            return self._connect(self._scheduler)
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each worker has one core
        pool = ProcessPoolExecutor(
            self._count, multiprocessing.get_context("spawn"), _follow_parent
        )
        self.callback(pool.shutdown, cancel_futures=True)
        return pool

    def _connect(self, address: str) -> Executor:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask: pip install distributed") from None
        try:
            client = self.enter_context(Client(address, timeout=_CONNECT_S, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        return client.get_executor(pure=False)


def _follow_parent() -> None:
    """Makes a worker exit silently at Ctrl-C, and when its parent is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=wait, daemon=True).start()
