"""Checks an installation on the computer that it is on, with no hardware and no network."""

import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd

from looprig.bench.parts import peers
from looprig.bench.parts.host import with_marked_seat
from looprig.bench.session import endless_experiment, session_under_test
from looprig.boards.tools.firmware import firmware_files
from looprig.boards.tools.profile import Profile, shipped_profiles
from looprig.core.random import Random
from looprig.experiment.experiment import Experiment
from looprig.experiment.paradigm import Paradigm, find_paradigm, installed_tasks
from looprig.offline.replay import replay
from looprig.offline.simulate import simulate
from looprig.record.format.reader import Record
from looprig.record.tables.session import load
from looprig.system.children import dismiss, read_line, spawn_module
from looprig.tables.writer import write_table

_EDGES, _EDGE_INTERVAL_S = 20, 0.1
_PAGES = {"/": "text/html", "/console": "text/html", "/pages/participants/screen.js": "javascript"}
# A record replays on another computer only if the generator gives the same there.
_FIRST_DRAWS = [218239958, 343942850, 996696619]


@dataclass(frozen=True)
class Check:
    """The result of one part of the self-test."""

    name: str
    passed: bool
    details: str


def run_checks() -> Iterator[Check]:
    """Runs each part of the self-test in turn. A failure does not stop the others."""
    checks: dict[str, Callable[[Path], str]] = {
        "core": _core,
        "firmware": _firmware,
        "live session": _live_session,
        **{task: partial(_task, task) for task in installed_tasks() if find_paradigm(task).demo},
    }
    for name, check in checks.items():
        with tempfile.TemporaryDirectory(prefix="looprig-", ignore_cleanup_errors=True) as folder:
            try:
                yield Check(name, True, check(Path(folder)))
            except Exception as error:  # whatever is broken, the other checks should still run
                yield Check(name, False, f"{type(error).__name__}: {error}")


def _require(is_well: object, fault: str) -> None:
    if not is_well:
        raise RuntimeError(fault)


def _core(_folder: Path) -> str:
    random = Random(7, "selftest")
    draws = [random.below(10**9) for _ in _FIRST_DRAWS]
    _require(draws == _FIRST_DRAWS, "its random numbers differ from those of other computers")
    return "it draws the same numbers as everywhere"


def _firmware(_folder: Path) -> str:
    builds = [firmware_files(Profile.find(name))[0] for name in shipped_profiles()]
    _require(builds and all("rigfw/board.py" in build for build in builds), "its files are missing")
    return f"{len(builds)} profiles are ready to deploy"


def _live_session(folder: Path) -> str:
    document = endless_experiment({"board": {"port": str(folder / "board")}}, [("board", 0)], 0)
    with (
        _pressing_board(folder),
        peers.broker(None) as (address, _),
        peers.subscribers(address) as from_subscribers,
        session_under_test(document, address) as running,
    ):
        _fetch_pages(running.url)
        time.sleep(1 + _EDGES * _EDGE_INTERVAL_S)
        running.stop()
        _require(from_subscribers()["states"], "no state came through the MQTT broker")
        _verify(running.record, with_marked_seat(find_paradigm(document["task"])))
        session = load(running.record)

    inputs, truth = session.inputs.query("seat == 0"), pd.read_csv(folder / "truth.csv")
    _require(len(inputs) == _EDGES, f"{len(inputs)} of {_EDGES} edges are in the record")
    true_s = (truth["time_ns"].to_numpy() - session.header.started_ns) / 1e9
    errors_s = (inputs["time_s"] - true_s).abs()
    _require((errors_s <= inputs["error_s"]).all(), "an edge's time is outside its stated bound")
    return (
        f"{_EDGES} edges of a virtual board were timed within {1000 * errors_s.max():.2f} ms; "
        "the pages, MQTT and the replay work"
    )


@contextmanager
def _pressing_board(folder: Path) -> Iterator[None]:
    edges = ((1 + n * _EDGE_INTERVAL_S, "button0", 1 - n % 2) for n in range(_EDGES))
    write_table(folder / "edges.csv", ["time_s", "input", "value"], edges)
    files = {"link": "board", "script": "edges.csv", "truth": "truth.csv"}
    options = (f"--{option}={folder / name}" for option, name in files.items())
    board = spawn_module("looprig", "device", "emulate", *options)
    try:
        _require(read_line(board), "the virtual board did not start")
        yield
    finally:
        board.terminate()
        dismiss(board)


def _fetch_pages(url: str) -> None:
    for path, kind in _PAGES.items():
        with closing(HTTPConnection(urlsplit(url).netloc, timeout=10)) as connection:
            connection.request("GET", path)
            answer = connection.getresponse()
            is_served = answer.status == 200 and kind in answer.getheader("Content-Type", "")
            _require(is_served, f"the page {path} is not served")


def _task(name: str, folder: Path) -> str:
    paradigm, record = find_paradigm(name), folder / "s.mcap"
    document = tomllib.loads(paradigm.demo)
    seats = sum(table.get("count", 1) for table in document["seats"])
    document |= {"seed": 1, "seats": [{"agent": paradigm.first_agent, "count": seats}]}
    simulate(Experiment.from_document(document | {"boards": {}}, name), record)
    _verify(record, paradigm)
    command = (
        sys.executable,
        "-P",
        "-m",
        "looprig",
        "analyze",
        record,
        "--report",
        folder / "r.html",
    )
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    _require(done.returncode == 0, done.stderr.strip().rpartition("\n")[2])
    return "simulated, replayed and reported"


def _verify(record: Path, paradigm: Paradigm) -> None:
    difference = replay(Record(record), paradigm).difference
    _require(difference is None, f"the record does not replay: {difference}")
