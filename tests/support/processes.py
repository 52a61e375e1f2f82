"""A folder in which looprig's commands, virtual boards and brokers run as real processes."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import tty
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import paho.mqtt.client as mqtt
import pandas as pd
import psutil

from looprig.boards.virtual import hardware
from tests.support import parts

PATIENCE_S = 60


def eventually(condition):
    give_up = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
    return result


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def taps(times_s, button=0, length_s=0.03):
    name = f"button{button}"
    return [row for t in times_s for row in ((t, name, 1), (t + length_s, name, 0))]


class Process(subprocess.Popen):
    """Gathers both outputs as they come."""

    def __init__(self, command, **options):
        pipe = subprocess.PIPE
        super().__init__(command, stdout=pipe, stderr=pipe, text=True, **options)
        self.out, self.err = [], []
        self._readers = [
            threading.Thread(target=lines.extend, args=(stream,), daemon=True)
            for lines, stream in ((self.out, self.stdout), (self.err, self.stderr))
        ]
        for reader in self._readers:
            reader.start()

    def says(self, text, times=1):
        def line():
            has_ended = self.poll() is not None and self.finish() is not None
            found = [line for line in self.out + self.err if text in line]
            assert len(found) >= times or not has_ended, (text, self.out, self.err)
            return found[times - 1 :]

        return eventually(line)[0]

    def children(self, recursive=False):
        """Without the one that keeps the computer awake, which may end by itself at any moment."""
        lasting = []
        for child in psutil.Process(self.pid).children(recursive):
            with suppress(psutil.NoSuchProcess):
                if child.name() != "systemd-inhibit":
                    lasting.append(child)
        return lasting

    def finish(self):
        self.wait(2 * PATIENCE_S)
        for reader in self._readers:
            reader.join(PATIENCE_S)
        return self.returncode

    def interrupt(self):
        self.send_signal(signal.SIGINT)
        return self.finish()

    def end(self):
        self.send_signal(signal.SIGCONT)
        self.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.wait(10)
        self.kill()
        self.wait()

    @property
    def url(self):
        return self.says("Screen:").split()[1]

    @property
    def console_url(self):
        return self.says("Console:").split()[1]

    @property
    def broker_port(self):
        return int(self.says("MQTT:").split(":")[-1].split(",")[0])


class Lab(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.looprig = [sys.executable, "-m", "looprig"]

    def spawn(self, *command, **options):
        # `true` stands for the browser, which the tests open themselves.
        options.setdefault("env", {**os.environ, "BROWSER": "true"})
        process = Process([str(word) for word in command], cwd=self.folder, **options)
        self.callback(process.end)
        return process

    def start(self, *arguments, **options):
        return self.spawn(*self.looprig, *arguments, **options)

    def run(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        assert process.finish() == status, "".join(process.out + process.err)
        assert "Traceback" not in "".join(process.err)
        return process

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def board(self, link, edges=(), *options, truth=None):
        rows = "".join(f"{time_s},{name},{value}\n" for time_s, name, value in edges)
        script = self.write(f"{link}.edges.csv", "time_s,input,value\n" + rows)
        truth = ("--truth", truth) if truth else ()
        board = self.start(
            "device", "emulate", "--link", link, "--script", script, *truth, *options
        )
        board.says("Virtual board")
        return board

    def unix_pico(self, link, files={}):  # noqa: B006
        """MicroPython with these files. Returns its flash; `pins.txt` gets its outputs' levels."""
        far, near = os.openpty()
        tty.setraw(near)
        flash = self.folder / f"{link}-flash"
        flash.mkdir()
        for path, content in files.items():
            (flash / path).parent.mkdir(parents=True, exist_ok=True)
            (flash / path).write_bytes(content)
        (self.folder / link).symlink_to(os.ttyname(near))
        program, virtual = Path(__file__).with_name("unix_pico.py"), Path(hardware.__file__).parent
        command = [parts.micropython(), program, virtual, self.folder / "pins.txt"]
        board = subprocess.Popen(command, stdin=far, stdout=far, cwd=flash)
        for ending in (partial(os.close, far), partial(os.close, near), board.wait, board.kill):
            self.callback(ending)
        return flash

    def session(self, experiment, *options, out="s.mcap", **process_options):
        """It starts without an operator, unless the experiment says otherwise."""
        if "lobby" not in experiment:
            has_table = "[session]" in experiment
            experiment = (experiment + "\n[session]" * (not has_table)).replace(
                "[session]", "[session]\nlobby = false"
            )
        file = self.write("experiment.toml", experiment)
        return self.start("run", file, "--out", out, "--web-port", 0, *options, **process_options)

    def table(self, name):
        return pd.read_csv(self.folder / name)

    def mosquitto(self, port):
        settings = f"listener {port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n"
        broker = self.spawn(parts.mosquitto(), "-c", self.write("mosquitto.conf", settings))
        eventually(lambda: is_listening(port))
        return broker

    def publisher(self, port):
        """A function that publishes JSON. It never waits, even once the broker has gone."""
        client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        self._connect(client, port)
        return lambda topic, message: client.publish(topic, json.dumps(message))

    def subscribe(self, port, topic="#"):
        """A list that fills with (topic, payload), from a client that shares no code with ours."""
        messages, subscribed = [], threading.Event()
        client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        client.on_connect = lambda *_: client.subscribe(topic)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _, __, it: messages.append((it.topic, json.loads(it.payload)))
        self._connect(client, port)
        assert subscribed.wait(PATIENCE_S)
        return messages

    def _connect(self, client, port):
        client.connect("127.0.0.1", port)
        client.loop_start()
        self.callback(client.loop_stop)
        self.callback(client.disconnect)
