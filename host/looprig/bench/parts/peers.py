"""The other programs of a measurement: the broker, subscribers, baselines and a browser."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from looprig.bench.session import RIG, Wait, line_from
from looprig.errors import InputError
from looprig.live.mqtt.broker import Address, EmbeddedBroker
from looprig.system.children import dismiss, read_line, spawn_module
from looprig.system.network import LOOPBACK, free_port

LSL_ON_LOOPBACK = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
MachineAddresses = {127.0.0.1}
[lab]
KnownPeers = {127.0.0.1}
SessionID = looprig-%d
[log]
level = -3
"""
_QUIET_BROWSER = (
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--window-size=1280,720",
)  # fmt: skip


@contextmanager
def _running(*command: str) -> Iterator[None]:
    program = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield
    finally:
        program.terminate()
        program.wait()


@contextmanager
def broker(url: str | None) -> Iterator[tuple[Address, str]]:
    """Its address and its name: the one given, or else the one that a session would start."""
    if url:
        _await_listener(address := Address.parse(url))
        yield address, "an outside broker"
        return
    embedded = EmbeddedBroker()
    embedded.address = Address(LOOPBACK, free_port())
    try:
        asyncio.run(embedded.start())
        if not embedded.name:
            raise InputError("no broker has started; the lines above say why")
        yield embedded.address, embedded.name
    finally:
        asyncio.run(embedded.close())


def _await_listener(address: Address) -> None:
    for _ in range(30):
        try:
            socket.create_connection((address.host, address.port), timeout=1).close()
        except OSError:
            time.sleep(0.1)
        else:
            return
    raise InputError(f"no broker answers at {address}; start it, or leave --broker out")


@contextmanager
def _reporting(
    module: str, plan: Mapping[str, Any], wait: Wait = time.sleep
) -> Iterator[Callable[[], dict[str, Any]]]:
    """Gives a function that ends the process and returns what it has noted."""
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder) / "lsl_api.cfg"
        settings.write_text(LSL_ON_LOOPBACK % os.getpid())
        child = spawn_module(module, json.dumps(plan), environment={"LSLAPICFG": str(settings)})

        def collect() -> dict[str, Any]:
            assert child.stdin
            child.stdin.close()
            return json.loads(read_line(child) or "{}")

        try:
            if line_from(child, wait) != "ready":
                raise InputError(f"{module} did not start; the lines above say why")
            yield collect
        finally:
            dismiss(child, patience_s=1)


def baselines(address: Address, ports: Mapping[str, str]) -> Any:
    """Starts the bare readers that looprig is compared with, on these ports."""
    return _reporting("looprig.bench.parts.baselines", {**vars(address), "ports": ports})


def subscribers(
    address: Address, client: str = "paho", is_in_c: bool = False, wait: Wait = time.sleep
) -> Any:
    """The `client` is paho, libmosquitto or lsl. The last two can take their times in C."""
    plan = {**vars(address), "topic": f"looprig/{RIG}/state", "client": client, "is_in_c": is_in_c}
    return _reporting("looprig.bench.parts.subscribers", plan, wait)


def first_after(times_ns: pd.Series, pairs: Any) -> np.ndarray:
    """For each time, the second number of the first pair whose first number is not before it."""
    keys, values = np.array(pairs, dtype=float).reshape(-1, 2).T
    return np.append(values, np.nan)[np.searchsorted(keys, times_ns.to_numpy(dtype=float))]


def find_browser() -> str | None:
    """The path of Chromium or Chrome, if one is installed."""
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def headless_browser(program: str, url: str) -> Iterator[None]:
    """As root, it starts only without its sandbox."""
    as_root = ("--no-sandbox",) if sys.platform == "linux" and os.geteuid() == 0 else ()
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        _running(program, *_QUIET_BROWSER, *as_root, f"--user-data-dir={profile}", url),
    ):
        yield
