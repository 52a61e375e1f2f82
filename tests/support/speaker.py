"""A sound output for a browser, on a machine that need have none."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support import parts
from tests.support.processes import Process, eventually


@contextmanager
def null_speaker():
    """Gives the environment in which a program plays to PulseAudio's null sink `speaker`."""
    program = parts.find(["pulseaudio"], "install pulseaudio and pulseaudio-utils")
    with tempfile.TemporaryDirectory() as folder:  # since a socket's path must be short
        socket = Path(folder) / "socket"
        sink = "module-null-sink sink_name=speaker rate=48000"
        door = f"module-native-protocol-unix socket={socket} auth-anonymous=1"
        own = os.environ | {"HOME": folder, "XDG_RUNTIME_DIR": folder}
        server = Process([program, "-n", "--exit-idle-time=-1", "-L", sink, "-L", door], env=own)
        try:
            eventually(socket.exists)
            yield {"PULSE_SERVER": f"unix:{socket}"}
        finally:
            server.end()
