"""What commands say, and where. With --json, standard output holds JSON and nothing else."""

import logging
import os
import queue
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from logging.handlers import QueueHandler, QueueListener
from pathlib import Path
from typing import Annotated, TextIO

import typer

from looprig.errors import InputError

Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
Html = Annotated[Path | None, typer.Option("--report", metavar="R.html", help="Write a report.")]


Cores = Annotated[
    int | None, typer.Option("--workers", min=1, max=1024, help="By default, one for each core.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")
]

MayDiffer = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY", help="Pool sessions although they differ in this."),
]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="REASON", help="Take in what is left out for this reason."),
]
Codes = Annotated[
    list[str] | None,
    typer.Option("--code", metavar="SESSION[:SEAT]=CODE", help="Say who sat in a seat."),
]


def report(as_json: bool, facts: object, text: str) -> None:
    """Prints a command's result: the facts with `--json`, and otherwise the text."""
    say(to_json(facts) if as_json else text)


def say(text: str) -> None:
    """Prints a command's result. If nobody reads it, as after `| head`, the command goes on."""
    try:
        print(text, flush=True)
    except OSError as error:
        _discard(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"the output cannot be written: {error.strerror}") from None


def to_json(facts: object) -> str:
    """NaN and infinity become null."""
    from msgspec import json

    from looprig.engine import plain

    return json.format(plain.to_json(facts), indent=0).decode()


def warn(lines: Iterable[str]) -> None:
    """Prints each line on standard error."""
    try:
        for line in lines:
            print(f"looprig: {line}", file=sys.stderr)
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Sends all further output nowhere, also what Python would flush as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _Terminal(logging.StreamHandler):
    """A session goes on when its terminal or its pipe has gone."""

    def handleError(self, record: logging.LogRecord) -> None:
        if isinstance(sys.exception(), OSError):
            _discard(self.stream)
        else:
            super().handleError(record)


@contextmanager
def telling_operator(as_json: bool) -> Iterator[None]:
    """Prints a session's log from a thread, since a frozen terminal must not freeze the loop."""
    news = _Terminal(sys.stderr if as_json else sys.stdout)
    news.addFilter(lambda record: record.levelno < logging.WARNING)
    troubles = _Terminal(sys.stderr)
    troubles.setLevel(logging.WARNING)
    lines: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    listener = QueueListener(lines, news, troubles, respect_handler_level=True)
    log, handler = logging.getLogger("looprig"), QueueHandler(lines)
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    listener.start()
    try:
        yield
    finally:
        log.removeHandler(handler)
        listener.stop()
