"""Starts other processes. Those that work for a session end when their standard input does."""

import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

Child = subprocess.Popen[bytes]


def spawn(*command: str, quiet: bool = False, environment: Mapping[str, str] = {}) -> Child:
    """The child is out of reach of the terminal's Ctrl-C: the session ends it, in good order."""
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL if quiet else None,
        env={**os.environ, **environment},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def spawn_module(module: str, *arguments: str, environment: Mapping[str, str] = {}) -> Child:
    """Starts one of looprig's modules in a Python of its own."""
    # -P: a file in the user's folder must not pass for a library.
    return spawn(sys.executable, "-P", "-m", module, *arguments, environment=environment)


def launch_module(module: str, given: bytes, folder: Path, log: BinaryIO) -> Child:
    """A process that goes on if this one dies. It reads what it is `given`, and writes the log."""
    child = subprocess.Popen(
        (sys.executable, "-P", "-m", module),
        stdin=subprocess.PIPE,
        stdout=log,
        stderr=log,
        cwd=folder,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert child.stdin
    with suppress(OSError), child.stdin:
        child.stdin.write(given)
    return child


def read_line(child: Child) -> str | None:
    """None if the child has ended."""
    line = child.stdout.readline() if child.stdout else b""
    return line.decode().strip() if line else None


def dismiss(child: Child, patience_s: float = 5) -> None:
    """Closes a child's input, which asks it to end, and kills it if it has not in time."""
    if child.stdin:
        with suppress(OSError):
            child.stdin.close()
    try:
        child.wait(patience_s)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
    if child.stdout:
        child.stdout.close()
