"""Times a press's way to a subscriber, in turns with a bare forwarder to Lab Streaming Layer.

A client's own work is much of that time, so each pair of clients is at one depth, and runs alone.
"""

from collections.abc import Callable, Iterator
from ctypes.util import find_library
from dataclasses import dataclass
from typing import Any

from looprig.bench.parts import peers
from looprig.live.mqtt.broker import Address
from looprig.system.clock import now_ns


@dataclass(frozen=True)
class Depth:
    """`key` and `label` name its timing."""

    key: str
    label: str
    mqtt_client: str
    is_in_c: bool = False


@dataclass(frozen=True)
class Heard:
    """What one pair of clients has noted. A round lasts from its start in `rounds_ns`."""

    depth: Depth
    rounds_ns: list[int]
    states: Any
    lsl_ns: list[int]


_DEPTHS = (
    Depth("against_lsl", "bytes written to a paho subscriber", "paho"),
    Depth("against_lsl_same_depth", "the same, to Python over a C library", "libmosquitto"),
    Depth("against_lsl_in_c", "the same, to a client in C", "libmosquitto", is_in_c=True),
)


def listen_at_each_depth(
    address: Address, rounds: int, play_a_round: Callable[[], None], wait: peers.Wait
) -> Iterator[Heard]:
    """Without libmosquitto, there is only paho's."""
    for depth in _DEPTHS if find_library("mosquitto") else _DEPTHS[:1]:
        with (
            peers.subscribers(address, depth.mqtt_client, depth.is_in_c, wait) as from_mqtt,
            peers.subscribers(address, "lsl", depth.is_in_c, wait) as from_lsl,
        ):
            wait(0.5)
            rounds_ns = [now_ns()]
            for _ in range(rounds):
                play_a_round()
                rounds_ns.append(now_ns())
            wait(0.2)
            yield Heard(depth, rounds_ns, from_mqtt()["states"], from_lsl()["others"])
