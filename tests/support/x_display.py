"""A display for a browser's real window, on a machine that need have none."""

from contextlib import contextmanager

from tests.support import parts
from tests.support.processes import Process, eventually


@contextmanager
def x_display(width, height, *options):
    """Gives the environment in which a program draws on an Xvfb of its own."""
    screen = "-screen", "0", f"{width}x{height}x24"
    server = Process([parts.xvfb(), "-displayfd", "1", "-nolisten", "tcp", *screen, *options])
    try:
        yield {"DISPLAY": f":{eventually(lambda: server.out)[0].strip()}"}
    finally:
        server.end()
