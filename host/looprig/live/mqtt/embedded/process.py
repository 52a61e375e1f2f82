"""The embedded broker's own process. It prints its port and its name, and ends with its input."""

import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack

from looprig.live.mqtt.embedded import mosquitto
from looprig.system.network import free_port

CHOICE_VARIABLE = "LOOPRIG_BROKER"

Serve = Callable[[str, int, str], AbstractContextManager[Callable[[], None]]]
"""Takes an address, a port and a password, and raises OSError if it cannot serve there.

It gives a function that waits until the standard input or the broker ends.
"""


def _in_python(
    address: str, port: int, password: str
) -> AbstractContextManager[Callable[[], None]]:
    from looprig.live.mqtt.embedded.in_python import serving  # it is slow to import

    return serving(address, port, password)


def main(wanted_port: int, address: str) -> None:
    """Mosquitto may be installed and still not start, as where AppArmor confines it."""
    password = os.environ.get("LOOPRIG_BROKER_PASSWORD", "")
    brokers: dict[str, Serve] = {"the Python broker": _in_python}
    if mosquitto.find() and os.environ.get(CHOICE_VARIABLE) != "python":
        brokers = {"Mosquitto": mosquitto.serving} | brokers
    for name, serve in brokers.items():
        failure = None
        for port in (wanted_port, free_port(address)):
            with ExitStack() as stack:
                try:
                    wait = stack.enter_context(serve(address, port, password))
                except OSError as error:
                    failure = error
                    continue
                print(port, name, flush=True)
                wait()
                return
        print(f"looprig: {name} did not start: {failure}", file=sys.stderr)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
