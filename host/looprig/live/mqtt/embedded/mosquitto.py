"""Runs an installed Mosquitto with our rules."""

import ctypes
import hashlib
import os
import secrets
import shutil
import signal
import subprocess
import sys
import threading
import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from looprig.live.mqtt.embedded import rules

_USUAL_FOLDERS = ("/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin")
_START_S = 5
_SET_DEATH_SIGNAL = 1  # PR_SET_PDEATHSIG
_SETTINGS = f"""
allow_anonymous true
set_tcp_nodelay true
max_packet_size {rules.LARGEST_PACKET}
max_connections {rules.MOST_CLIENTS}
memory_limit 200000000
persistent_client_expiration 1h
sys_interval 0
connection_messages false
log_dest stderr
log_timestamp false
log_type error
log_type information
# This counts only for root. Another user could neither read our files nor be ended with us.
user root
"""


def find() -> str | None:
    """Its installers put it into folders that are often not on the path."""
    folders = (os.environ.get("PATH"), os.environ.get("MOSQUITTO_DIR"), *_USUAL_FOLDERS)
    return shutil.which("mosquitto", path=os.pathsep.join(filter(None, folders)))


@contextmanager
def serving(address: str, port: int, password: str) -> Iterator[Callable[[], None]]:
    """Raises OSError, with Mosquitto's own words, if it does not start."""
    with TemporaryDirectory(prefix="looprig-") as folder:  # it reads its files only as it starts
        broker = subprocess.Popen(
            [find() or "mosquitto", "-c", _write_settings(Path(folder), address, port, password)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            preexec_fn=_end_with_the_parent if sys.platform == "linux" else None,
        )
        _await_start(broker)

    def wait() -> None:
        threading.Thread(target=_end_with_our_input, args=[broker], daemon=True).start()
        broker.communicate()

    try:
        yield wait
    finally:
        broker.kill()


def _write_settings(folder: Path, address: str, port: int, password: str) -> Path:
    settings = f"listener {port} {address}{_SETTINGS}"
    if password:
        salt = secrets.token_bytes(12)
        digest = hashlib.sha512(password.encode() + salt).digest()
        user = f"{rules.HOST_USER}:$6${b64encode(salt).decode()}${b64encode(digest).decode()}\n"
        access = [f"topic read {topic}" for topic in rules.PUBLIC_TO_READ]
        access += [f"topic write {topic}" for topic in rules.PUBLIC_TO_WRITE]
        access += [f"user {rules.HOST_USER}", "topic readwrite #", ""]
        settings += f"password_file {_write(folder / 'users', user)}\n"
        access_file = _write(folder / "access", "\n".join(access))
        settings += f"acl_file {access_file}\n"
    return _write(folder / "mosquitto.conf", settings)


def _write(path: Path, text: str) -> Path:
    path.touch(0o600)
    path.write_text(text, encoding="utf-8")
    return path


def _await_start(broker: "subprocess.Popen[bytes]") -> None:
    """That the port answers would not show that it is this broker which answers."""
    assert broker.stderr
    deadline, said = threading.Timer(_START_S, broker.kill), "it said nothing"
    deadline.start()
    try:
        for line in broker.stderr:
            if line.rstrip().endswith(b"running"):
                return
            said = line.decode(errors="replace").strip()
    finally:
        deadline.cancel()
    broker.communicate()
    deadline.join()
    raise OSError(said)


def _end_with_the_parent() -> None:
    ctypes.CDLL(None).prctl(_SET_DEATH_SIGNAL, signal.SIGKILL)


def _end_with_our_input(broker: "subprocess.Popen[bytes]") -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    time.sleep(rules.LINGER_S)
    broker.terminate()
