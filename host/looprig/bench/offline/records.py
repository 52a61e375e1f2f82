"""Times what is done with long records, and measures the memory that it takes."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from looprig.analysis.science import science_of
from looprig.bench.offline import long_sessions
from looprig.bench.results import Result, Timing, this_machine
from looprig.boards.virtual.cables import open_pty
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.paradigm import Paradigm, find_paradigm, installed_tasks, main_task
from looprig.offline.simulate import simulate
from looprig.system.clock import now_ns

_LOAD = "import looprig, sys; looprig.load(sys.argv[1])"
_RESUMED = b"Record:"  # a session says this once it has caught up
_PRESS_SESSIONS = 10  # that one record of presses is as long as
_SAMPLED_S = 0.005


@dataclass(frozen=True)
class _Cost:
    time_ns: int
    memory_mb: float


def measure_records(times: float, tell: Callable[[str], None]) -> Result:
    """At 1 `times`, a stick for 55 minutes, and the presses of ten usual sessions."""
    minutes, costs = times * long_sessions.STICK_MINUTES, dict[str, _Cost]()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="looprig-")))
        *descriptors, port = open_pty()  # the resumed session's board, which never answers
        for descriptor in descriptors:
            stack.callback(os.close, descriptor)

        tell(f"Writing {minutes:g} minutes of a stick ...")
        document = long_sessions.lengthened(_task_with_a_stick(), times)
        long_sessions.write_stick_session(document, port, minutes, folder / "stick.mcap")
        (folder / "stick.toml").write_text(_as_toml(long_sessions.with_a_board(document, port)))
        tell(f"Simulating {_PRESS_SESSIONS * times:g} usual sessions of {main_task()} ...")
        simulate(_presses(_PRESS_SESSIONS * times), folder / "presses.mcap")

        for name, command in _commands().items():
            tell(f"{name} ...")
            costs[name] = _run(command, folder)

    timings = {"load": Timing.of("stick: load", [costs["stick: load"].time_ns], [0])}
    figures: dict[str, float | str] = {}
    for name, cost in costs.items():
        key = name.replace(": ", "_")
        figures |= {f"{key}_s": round(cost.time_ns / 1e9, 1), f"{key}_mb": round(cost.memory_mb)}
    stick = costs["stick: load"]
    headline = (
        f"{minutes:g} minutes of a stick at 1 kHz loaded in {stick.time_ns / 1e9:.1f} s, "
        f"with {stick.memory_mb:.0f} MB."
    )
    methods = (
        "Each job ran once, in a process of its own. Its time includes starting Python, and its "
        "memory is that process's peak."
    )
    return Result("record", headline, this_machine(), timings, "load", methods, figures)


def _task_with_a_stick() -> Paradigm:
    paradigms = map(find_paradigm, installed_tasks())
    return next(
        paradigm
        for paradigm in paradigms
        if paradigm.task.stick and science_of(paradigm).usual_length
    )


def _presses(times: float) -> Experiment:
    """With the task's default settings, so that each agent presses at a time of its own."""
    paradigm = find_paradigm(main_task())
    document: dict[str, Any] = long_sessions.lengthened(paradigm, times)
    lengths = {name: document["settings"][name] for name in science_of(paradigm).usual_length}
    return Experiment.from_document(document | {"settings": lengths}, "the bench")


def _as_toml(document: dict[str, Any]) -> str:
    def inline(value: object) -> str:
        if isinstance(value, dict):
            return (
                "{" + ", ".join(f"{key} = {inline(member)}" for key, member in value.items()) + "}"
            )
        return (
            f"[{', '.join(map(inline, value))}]" if isinstance(value, list) else json.dumps(value)
        )

    return "".join(f"{key} = {inline(value)}\n" for key, value in document.items())


def _commands() -> dict[str, list[str]]:
    commands: dict[str, list[str]] = {}
    for name in ("stick", "presses"):
        record, looprig = f"{name}.mcap", ["-m", "looprig"]
        commands[f"{name}: load"] = ["-c", _LOAD, record]
        commands[f"{name}: export"] = [*looprig, "export", record, "--to", name]
        commands[f"{name}: analyze"] = [*looprig, "analyze", record]
        commands[f"{name}: replay"] = [*looprig, "replay", record, "--verify"]
    resume = ["run", "stick.toml", "--resume", "stick.mcap", "--out", "resumed.mcap", "--headless"]
    return commands | {"stick: resume": ["-m", "looprig", *resume]}


def _run(arguments: list[str], folder: Path) -> _Cost:
    """A live session is ended as soon as it has caught up.

    The memory is sampled, since the system's own peak would begin at that of this process.
    """
    began_ns, peak_bytes, log = now_ns(), 0, folder / "log"
    with (
        log.open("wb") as file,
        psutil.Popen([sys.executable, *arguments], cwd=folder, stdout=file, stderr=file) as process,
    ):
        while process.poll() is None and _RESUMED not in log.read_bytes():
            time.sleep(_SAMPLED_S)
            with suppress(psutil.Error):
                peak_bytes = max(peak_bytes, process.memory_info().rss)
        cost = _Cost(now_ns() - began_ns, peak_bytes / 1e6)
        if process.poll() is None:
            process.terminate()
        elif process.returncode:
            raise InputError(f"{' '.join(arguments)} has failed: {log.read_text().strip()}")
    return cost
