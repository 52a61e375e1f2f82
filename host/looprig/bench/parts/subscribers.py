"""Notes when messages arrive, in a process of its own: from the broker, or from LSL.

Its argument is JSON. It prints a line when it is ready, and at the end of its input, the times.
"""

import ctypes
import json
import os
import re
import sys
import threading
from collections.abc import Callable
from ctypes.util import find_library
from time import perf_counter_ns
from typing import Any

from looprig.bench.parts.baselines import STREAM, TOPIC

Arrivals = Callable[[], list[tuple[int, bytes]]]
"""Gives the time and the payload of each message so far."""

_STATE_TIME = re.compile(rb'"time_ns":(\d+)')
_MOST_IN_C = 200_000


def _with_paho(plan: dict[str, Any]) -> Arrivals:
    import paho.mqtt.client as mqtt
    from paho.mqtt.enums import CallbackAPIVersion

    arrivals, is_subscribed = list[tuple[int, Any]](), threading.Event()
    client = mqtt.Client(CallbackAPIVersion.VERSION2)
    client.on_message = lambda _, __, message: arrivals.append((perf_counter_ns(), message.payload))
    client.on_subscribe = lambda *_: is_subscribed.set()
    client.connect(plan["host"], plan["port"])
    client.subscribe([(plan["topic"], 0), (TOPIC, 0)])
    client.loop_start()
    is_subscribed.wait()
    return arrivals.copy


def _with_libmosquitto(plan: dict[str, Any]) -> Arrivals:
    """With the callback in Python or in C."""
    from looprig.bench._native import ffi, lib

    def note_in_python(_client: int, _log: int, address: int) -> None:
        time_ns, message = perf_counter_ns(), ffi.cast("lr_mqtt_message *", address)
        in_python.append((time_ns, ffi.unpack(message.payload, message.size)))

    def pointer(native: Any) -> ctypes.c_void_p:
        return ctypes.c_void_p(int(ffi.cast("uintptr_t", native)))

    log, in_c = _log_in_c()
    in_python: list[tuple[int, bytes]] = []
    callback = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)(note_in_python)
    chosen = pointer(ffi.addressof(lib, "lr_note_message")) if plan["is_in_c"] else callback
    library = ctypes.CDLL(find_library("mosquitto"))
    library.mosquitto_lib_init()
    library.mosquitto_new.restype = ctypes.c_void_p
    client = ctypes.c_void_p(library.mosquitto_new(None, True, pointer(log)))
    library.mosquitto_message_callback_set(client, chosen)
    library.mosquitto_connect(client, plan["host"].encode(), plan["port"], 60)
    library.mosquitto_subscribe(client, None, plan["topic"].encode(), 0)
    library.mosquitto_loop_start(client)
    return lambda alive=callback: in_c() + in_python


def _with_lsl(plan: dict[str, Any]) -> Arrivals:
    """pylsl is a thin layer over liblsl. In C, that is called directly."""
    import pylsl

    from looprig.bench._native import ffi, lib

    inlet: Any = pylsl.StreamInlet(pylsl.resolve_byprop("name", STREAM, timeout=30)[0])
    inlet.open_stream()
    log, in_c = _log_in_c()
    in_python: list[tuple[int, bytes]] = []

    def pull_in_python() -> None:
        while True:
            inlet.pull_sample()
            in_python.append((perf_counter_ns(), b""))

    def pull_in_c() -> None:
        pull = ffi.cast("lr_pull", ctypes.cast(inlet.do_pull_sample, ctypes.c_void_p).value)
        lib.lr_note_samples(pull, ffi.cast("void *", inlet.obj.value), log)

    threading.Thread(target=pull_in_c if plan["is_in_c"] else pull_in_python, daemon=True).start()
    return lambda: in_c() + in_python


def _log_in_c() -> tuple[Any, Arrivals]:
    from looprig.bench._native import ffi

    room = ffi.new("lr_arrival[]", _MOST_IN_C)
    log = ffi.new("lr_log *", (room, _MOST_IN_C, 0))
    return log, lambda: [
        (arrival.time_ns, ffi.string(arrival.start)) for arrival in room[0 : log.count]
    ]


def main() -> None:
    """Subscribes as the argument says, and prints the arrival times once its input ends."""
    plan = json.loads(sys.argv[1])
    clients = {"paho": _with_paho, "libmosquitto": _with_libmosquitto, "lsl": _with_lsl}
    arrivals = clients[plan["client"]](plan)
    print("ready", flush=True)
    sys.stdin.read()

    states, others = list[tuple[int, int]](), list[int]()
    for time_ns, payload in arrivals():
        if state_time := _STATE_TIME.search(payload):
            states.append((int(state_time[1]), time_ns))
        else:
            others.append(time_ns)
    print(json.dumps({"states": states, "others": others}), flush=True)
    os._exit(0)  # the libraries' threads still run, and would call into an ended interpreter


if __name__ == "__main__":
    main()
