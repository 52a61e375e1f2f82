"""The session under test, in a process of its own: a real one, with a tap on its steps.

Its argument is a folder with plan.json. It prints a line when play begins, and ends with its input.
"""

import json
import os
import sys
from array import array
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from looprig.engine.engine import Step
from looprig.engine.inputs import Edge
from looprig.engine.stage import TRIAL_START
from looprig.engine.task import Press
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.paradigm import Paradigm, find_paradigm
from looprig.live.mqtt.broker import Address
from looprig.live.run import Options, run
from looprig.live.web.site import Hosting
from looprig.system.clock import now_ns
from looprig.system.signals import interrupt_at_end_of_input

TRACE_COLUMNS = ("seat", "value", "device_us", "time_ns", "received_ns", "applied_ns", "updated_ns")
MARKED_SEAT, MARK = 0, "marked"
AGENT = -1  # in place of a device's stamp


def with_marked_seat(paradigm: Paradigm) -> Paradigm:
    """The same task, with an event at one seat's presses, for an output or the patch."""

    class Marking(paradigm.task):
        events = (*paradigm.task.events, MARK)

        def on_press(self, press: Press) -> None:
            super().on_press(press)
            if press.seat == MARKED_SEAT:
                self.stage.mark(MARK)

    return replace(paradigm, task=Marking)


class _Tap:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._rows = array("q")
        self._has_begun = False

    def __call__(self, step: Step, received_ns: int) -> None:
        updated_ns, edge = now_ns(), step.input
        if isinstance(edge, Edge):
            device_us = edge.stamp.device_us if edge.stamp else AGENT
            times = edge.time_ns, received_ns, step.applied_ns, updated_ns
            self._rows.extend((edge.seat, edge.value, device_us, *times))
            if len(self._rows) > 4096:
                self.flush()
        elif not self._has_begun and any(event.name == TRIAL_START for event in step.events):
            self._has_begun = True
            print("playing", flush=True)

    def flush(self) -> None:
        self._rows.tofile(self._file)
        del self._rows[:]


def main() -> None:
    """Runs the session that `plan.json` describes, in the folder given as the argument."""
    folder = Path(sys.argv[1])
    plan: dict[str, Any] = json.loads((folder / "plan.json").read_bytes())
    paradigm = with_marked_seat(find_paradigm(plan["experiment"]["task"]))
    plan["experiment"]["session"]["lobby"] = False
    interrupt_at_end_of_input()
    with (folder / "trace").open("wb") as file:
        tap, broker = _Tap(file), Address.parse(plan["broker"])
        options = Options(
            folder / "s.mcap", plan["headless"], broker, Hosting(plan["web_port"]), tap=tap
        )
        try:
            outcome = run(
                Experiment.from_document(plan["experiment"], plan["origin"], paradigm), options
            )
        except InputError as error:
            print(error, flush=True)
        else:
            tap.flush()
            with suppress(OSError):  # the bench may have gone
                os.write(1, b"\n" if outcome.is_normal else f"{outcome.reason}\n".encode())


if __name__ == "__main__":
    main()
