"""The least that could do each job, in a process of its own: what looprig is measured against.

Its argument is JSON: the broker, and a port for each baseline. It prints a line when it is ready,
and at the end of its input, the times that it took.
"""

import asyncio
import json
import os
import socket
import sys
from collections.abc import Callable
from time import perf_counter_ns
from typing import Any

import aiomqtt

TOPIC, STREAM = "baseline/state", "looprig-baseline"
_NAP_S = 0.0015


def _each_frame(port: str, action: Callable[[int, bytes], object]) -> None:
    """Calls `action` with the descriptor and the data, once for each frame that a read brings."""
    descriptor = os.open(port, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)

    def read() -> None:
        data = os.read(descriptor, 4096)
        for _ in range(data.count(b"~") // 2):
            action(descriptor, data)

    asyncio.get_running_loop().add_reader(descriptor, read)


async def _forward(client: aiomqtt.Client, port: str) -> None:
    frames: asyncio.Queue[bytes] = asyncio.Queue()
    _each_frame(port, lambda _, data: frames.put_nowait(data))
    while True:
        await client.publish(TOPIC, await frames.get())


def _forward_to_lsl(port: str) -> None:
    import pylsl

    outlet = pylsl.StreamOutlet(pylsl.StreamInfo(STREAM, "Markers", 1, 0, pylsl.cf_int32, STREAM))
    _each_frame(port, lambda _, data: outlet.push_sample([len(data)]))


async def _nap(port: str, lateness: list[tuple[int, int]]) -> None:
    calls: asyncio.Queue[None] = asyncio.Queue()
    _each_frame(port, lambda *_: calls.put_nowait(None))
    while True:
        await calls.get()
        nap_s = _NAP_S * (1 + len(lateness) * 0.6180339887 % 1)
        due_ns = perf_counter_ns() + round(nap_s * 1e9)
        await asyncio.sleep(nap_s)
        lateness.append((due_ns, perf_counter_ns() - due_ns))


async def _serve(plan: dict[str, Any]) -> None:
    ports, read_ns, lateness = plan["ports"], list[int](), list[tuple[int, int]]()
    _each_frame(ports["reader"], lambda *_: read_ns.append(perf_counter_ns()))
    _each_frame(ports["echo"], os.write)
    if "lsl" in ports:
        _forward_to_lsl(ports["lsl"])
    no_delay = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
    async with aiomqtt.Client(plan["host"], plan["port"], socket_options=no_delay) as client:
        jobs = _forward(client, ports["forwarder"]), _nap(ports["sleep"], lateness)
        workers = [asyncio.create_task(job) for job in jobs]
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.read)
        for worker in workers:
            worker.cancel()
    print(json.dumps({"reader": read_ns, "sleep": lateness}), flush=True)


if __name__ == "__main__":
    asyncio.run(_serve(json.loads(sys.argv[1])))
