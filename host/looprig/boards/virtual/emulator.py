"""Puts a virtual board behind a port."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TextIO

from platformdirs import user_cache_path

from looprig.boards.link.discovery import announced, list_ports
from looprig.boards.tools.profile import FIRMWARE
from looprig.boards.virtual import runner
from looprig.boards.virtual.cables import Cable, PtyCable, is_leftover, linked_cable
from looprig.boards.virtual.hardware import Hardware, steady_crystal
from looprig.boards.virtual.on_cpython import Firmware
from looprig.boards.virtual.script import Change, Pins
from looprig.errors import InputError
from looprig.files import draft
from looprig.system.clock import now_ns
from looprig.system.signals import STOP_SIGNALS


@dataclass(frozen=True)
class VirtualBoard:
    """Without a `board_id`, it follows from the link: the same path is the same board."""

    link: Path
    script: Sequence[Change] = ()
    truth: Path | None = None
    drift_ppm: float = 0
    start_ticks: int = 0
    interpreter: Literal["cpython", "micropython"] = "cpython"
    board_id: str | None = None
    pins: Pins = field(default_factory=Pins)
    jumpers: Sequence[tuple[str, str]] = ()  # from an output to an input
    on_socket: bool = sys.platform == "win32"

    @property
    def id(self) -> str:
        """Its given id, or else one that is the same whenever its link has the same path."""
        return self.board_id or hashlib.sha256(bytes(self.link.absolute())).hexdigest()[:16]

    @property
    def profile(self) -> dict[str, Any]:
        """Its flash is a file in the user's cache."""
        flash = user_cache_path("looprig", ensure_exists=True) / f"calibration-{self.id}.json"
        return self.pins.profile | {"calibration_file": str(flash)}

    @property
    def wires(self) -> list[tuple[int, int, int]]:
        """An output's pin, an input's, and whether their active levels differ."""
        ends = [
            (self.pins.outputs[output], self.pins.inputs[input]) for output, input in self.jumpers
        ]
        return [(out["pins"][0], into["pin"], out["active"] ^ into["active"]) for out, into in ends]


def emulate(board: VirtualBoard, on_ready: Callable[[], None]) -> None:
    """Runs until the process is told to end."""
    if board.on_socket and board.interpreter == "micropython":
        raise InputError("--interpreter micropython needs a pty, and cannot use a socket")
    micropython = _find_micropython() if board.interpreter == "micropython" else None
    _check_link(board.link)
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: sys.exit())
    with ExitStack() as stack:
        cable = stack.enter_context(linked_cable(board.link, board.on_socket))
        truth = stack.enter_context(_create_truth(board.truth)) if board.truth else None
        stack.enter_context(announced(board.id, board.link))
        on_ready()
        if micropython and isinstance(cable, PtyCable):
            _run_on_micropython(board, cable.descriptor, micropython)
        else:
            _run_on_cpython(board, cable, truth)


def _find_micropython() -> str:
    if program := shutil.which("micropython"):
        return program
    raise InputError("micropython is not on the PATH; install its unix build, as from conda-forge")


def _check_link(link: Path) -> None:
    """Only what a virtual board has left behind may be replaced."""
    if any(port.name == str(link.absolute()) for port in list_ports()):
        raise InputError(f"{link}: another virtual board is running there; choose another path")
    if os.path.lexists(link) and not is_leftover(link):
        raise InputError(f"{link}: exists, and is never overwritten; choose another path")


def _create_truth(path: Path) -> TextIO:
    with draft(path) as file:
        file.write(b"time_ns,input,value\n")
    return path.open("a", encoding="utf-8")


def _run_on_cpython(board: VirtualBoard, cable: Cable, truth: TextIO | None) -> None:
    hardware = Hardware(
        bytes.fromhex(board.id),
        now_ns,
        steady_crystal(now_ns(), board.start_ticks, board.drift_ppm),
        iter(board.script),
        runner.truth_writer(truth, board.profile),
    )
    hardware.jumpers, hardware.resting_counts = board.wires, runner.resting_counts(board.profile)
    firmware = Firmware(hardware, cable)
    runner.run(lambda: firmware.power_up(board.profile), hardware, cable.wait)


def _run_on_micropython(board: VirtualBoard, pty: int, micropython: str) -> None:
    lifeline, held_end = os.pipe()  # the child ends when this process does, however that happens
    options = {
        "id": board.id,
        "profile": board.profile,
        "jumpers": board.wires,
        "firmware": str(FIRMWARE),
        "truth": board.truth and str(board.truth),
        "start_ticks": board.start_ticks,
        "drift_ppm": board.drift_ppm,
        "lifeline": lifeline,
    }
    with tempfile.TemporaryFile("w+", encoding="utf-8") as lines:
        lines.writelines(json.dumps(line) + "\n" for line in (options, *board.script))
        lines.seek(0)
        child = subprocess.Popen(
            [micropython, Path(__file__).with_name("on_micropython.py"), str(lines.fileno())],
            stdin=pty,
            stdout=pty,
            pass_fds=[lifeline, lines.fileno()],
            start_new_session=True,
        )
    try:
        raise RuntimeError(f"MicroPython ended by itself, with status {child.wait()}")
    finally:
        child.kill()
        child.wait()
        os.close(lifeline)
        os.close(held_end)
