"""Runs looprig's commands in the test's own process, which is much quicker than starting one."""

import csv
import json
import signal
import sys
from dataclasses import dataclass

import pytest

from looprig.cli import main


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Commands:
    """Works in the test's folder. What would be a traceback fails the test."""

    def __init__(self, monkeypatch, capsys):
        self._monkeypatch, self._capsys = monkeypatch, capsys

    def __call__(self, *words, status=0):
        if words[0] in ("analyze", "fit", "sweep"):
            words = (*words, "--workers", 1)
        self._monkeypatch.setattr(sys, "argv", ["looprig", *map(str, words)])
        on_termination = signal.getsignal(signal.SIGTERM)
        with pytest.raises(SystemExit) as ended:
            main()
        signal.signal(signal.SIGTERM, on_termination)
        result = Result(ended.value.code, *self._capsys.readouterr())
        assert status in (None, result.status), result
        return result

    def refusal(self, *words):
        return self(*words, status=2).err


def rows(path):
    """A CSV or TSV file as text, by a reader that shares no code with ours."""
    with open(path, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        return list(csv.DictReader(file, delimiter="\t" if str(path).endswith(".tsv") else ","))


def column(path, name):
    return [row[name] for row in rows(path)]
