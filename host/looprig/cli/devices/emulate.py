"""The command that runs a virtual board."""

import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from looprig.errors import InputError, choices

app = typer.Typer()

Jumpers = Annotated[
    list[str] | None,
    typer.Option(metavar="OUTPUT=INPUT", help="A wire from an output to an input. Repeatable."),
]


class Interpreter(StrEnum):
    """What the virtual board's firmware runs on."""

    CPYTHON = "cpython"
    MICROPYTHON = "micropython"


@app.command()
def emulate(
    link: Annotated[Path, typer.Option(metavar="PATH", help="Becomes the board's port.")],
    script: Annotated[
        Path | None, typer.Option(metavar="EDGES.csv", help="Columns: time_s, input, value.")
    ] = None,
    truth: Annotated[
        Path | None, typer.Option(metavar="TRUTH.csv", help="Gets each edge's real time.")
    ] = None,
    drift_ppm: Annotated[float, typer.Option(help="How fast its clock runs.")] = 0,
    start_ticks: Annotated[int, typer.Option(min=0, help="Its clock at power-up, in µs.")] = 0,
    interpreter: Interpreter = Interpreter.CPYTHON,
    board_id: Annotated[
        str | None, typer.Option("--id", help="16 hexadecimal digits; else made from PATH.")
    ] = None,
    profile: Annotated[str | None, typer.Option(metavar="P", help="Another pin profile.")] = None,
    jumper: Jumpers = None,
    on_socket: Annotated[
        bool, typer.Option("--socket", help="Use a loopback socket, as on Windows, and no pty.")
    ] = sys.platform == "win32",
) -> None:
    """Run the firmware as a virtual board with 8 buttons and a stick, until it is ended."""
    from looprig.boards.tools.profile import Profile
    from looprig.boards.virtual.emulator import VirtualBoard, emulate
    from looprig.boards.virtual.script import Pins

    if not -50_000 <= drift_ppm <= 50_000:
        raise InputError("--drift-ppm: use a number from -50000 to 50000")
    if board_id is not None and not re.fullmatch(r"[0-9a-fA-F]{16}", board_id):
        raise InputError("--id: use 16 hexadecimal digits, as a Pico has")
    pins = Pins(Profile.find(profile) if profile else None)
    jumpers = parse_jumpers(jumper)
    for ends in jumpers:
        for name, known in zip(ends, (pins.outputs, pins.inputs), strict=True):
            if name not in known:
                raise InputError(f"--jumper {'='.join(ends)}: no {name!r}; {choices(name, known)}")
    changes = pins.read_script(script) if script else []
    board_id = board_id and board_id.lower()
    board = VirtualBoard(
        link,
        changes,
        truth,
        drift_ppm,
        start_ticks,
        interpreter.value,
        board_id,
        pins,
        jumpers,
        on_socket,
    )
    emulate(board, lambda: print(f"Virtual board {board.id} is on {link}.", flush=True))


def parse_jumpers(typed: list[str] | None) -> list[tuple[str, str]]:
    """The two ends of each. One output may feed several inputs, but no input has two outputs."""
    outputs: dict[str, str] = {}
    for text in typed or ():
        output, _, input = (part.strip() for part in text.partition("="))
        if not output or not input:
            raise InputError(f"--jumper {text}: write OUTPUT=INPUT, as in ttl=button0")
        if outputs.setdefault(input, output) != output:
            raise InputError(f"--jumper {text}: {input} is wired to {outputs[input]} already")
    return [(output, input) for input, output in outputs.items()]
