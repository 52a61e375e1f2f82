"""A task's demonstration, with a virtual board whose button presses itself.

Run as a module, it is that board's process.
"""

import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from looprig.boards.virtual.script import Change, Pins
from looprig.core.random import Random
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.paradigm import find_paradigm, main_task
from looprig.system.children import dismiss, read_line, spawn_module
from looprig.system.signals import interrupt_at_end_of_input

_HOUR_S = 3600


@contextmanager
def demo_experiment(task: str | None, headless: bool) -> Iterator[Experiment]:
    """Without a screen, an agent plays a task for one."""
    task = task or main_task()
    if not (paradigm := find_paradigm(task)).demo:
        raise InputError(f"the task {task} has no demonstration; try: looprig init {task}")
    document = tomllib.loads(paradigm.demo)
    document["session"] = {"lobby": False, "start_when_ready": True}
    if headless and len(document["seats"]) == 1:
        document["seats"] = [{"agent": paradigm.first_agent}]
    with ExitStack() as stack:
        if "virtual" in document.get("boards", {}):
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="looprig-"))
            link = document["boards"]["virtual"]["port"] = str(Path(folder) / "board")
            board = spawn_module(__name__, link)
            stack.callback(dismiss, board)
            read_line(board)
        yield Experiment.from_document(document, "the demonstration")


def _idle_presses() -> Iterator[Change]:
    random, time_s, change = Random(0, "demo"), 0.0, Pins().change
    while time_s < _HOUR_S:
        time_s += random.uniform(0.4, 1.6)
        yield change(time_s, "button0", 1)
        yield change(time_s + 0.08, "button0", 0)


if __name__ == "__main__":
    from looprig.boards.virtual.emulator import VirtualBoard, emulate

    virtual = VirtualBoard(Path(sys.argv[1]), list(_idle_presses()))

    def announce() -> None:
        interrupt_at_end_of_input()
        print(flush=True)

    emulate(virtual, announce)
