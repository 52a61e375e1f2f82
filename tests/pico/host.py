"""The real link, on an emulated Pico's own time."""

import json
from pathlib import PurePosixPath

from looprig.boards.tools.firmware import firmware_files
from looprig.boards.tools.profile import Profile
from looprig.core.frames import Decoder
from looprig.wire.codec import decode
from looprig.wire.link import Link, Phase
from looprig.wire.messages import Event, Events, Kind
from looprig.wire.news import InputEdge, Loss, SampleBlock

USB_FRAME_US = 1000
WRAP_US = 2**30
PHOTODIODE, COUNTER, VALVE, TTL = 10, 11, 15, 14
# For a line of `each_step`: the bit OUTTOPAD of the pin's status register.
VALVE_IS_OPEN = f"machine.mem32[{0x40014000 + 8 * VALVE}] >> 9 & 1"
PROFILE = """
buttons = [2, 3, 4, 5, 6, 7, 8, 9]
capture = "CAPTURE"
stick = { x = 26, y = 27 }
inputs.photodiode = { pin = 10, active = "high", debounce_ms = 25 }
inputs.counter = { pin = 11, active = "high", debounce_ms = 0 }
outputs.valve = { pin = 15, active = "high", longest_ms = 5000, duty = 0.9 }
outputs.ttl = { pin = 14, active = "low", longest_ms = 100, duty = 0.5 }
outputs.sync = { pin = 13, active = "high", longest_ms = 100, duty = 0.5 }
outputs.light = { pin = 12, active = "high", longest_ms = 100, duty = 0.5 }
"""
# main.py, with a line that runs after each pass of the loop, and with a look at the heap.
MAIN = """
import gc, machine, sys, time
{before}
from rigfw import start
due = used = 0
def hook(run):
    def watched(board):
        global used
        def rest(_):
            global due
            {each_step}
        gc.collect()
        used = gc.mem_alloc()
        try:
            run(board, {rest})
        except KeyboardInterrupt:
            print("HEAP", used, gc.mem_alloc(), gc.mem_free())
            raise
    return watched
def claim(profile, Buffers=start.Buffers):
    from rigfw.board import Board
    Board.run = hook(Board.run)
    return Buffers(profile)
start.Buffers = claim
start.main()
"""


def install(pico, folder, capture="best", each_step=None, before="", profile=PROFILE, changes={}):  # noqa: B006
    """Quicker than a deployment, with the same files. `before` runs ahead of the firmware."""
    (folder / "test.toml").write_text(profile.replace("CAPTURE", capture))
    files = firmware_files(Profile.find(str(folder / "test.toml")))[0]
    for old, new in changes.items():
        files = {path: content.replace(old, new) for path, content in files.items()}
    hooks = {"each_step": each_step or "pass", "rest": "rest" if each_step else "None"}
    write_files(pico, files | {"main.py": MAIN.format(before=before, **hooks).encode()})


def write_files(pico, files):
    """And starts main.py."""
    pico.raw_repl()
    for folder in sorted({str(PurePosixPath(path).parent) for path in files} - {"."}):
        pico.execute(f"import os; os.mkdir({folder!r})")
    for path, content in files.items():
        pico.execute(f"f = open({json.dumps(path)}, 'wb'); f.write({content!r}); f.close()")
    pico.until(b">>> ", b"\x02")
    pico.step(1000, b"\x04")


class Host:
    """It reads and writes once in each USB frame. If it `is_instant`, it answers at once."""

    def __init__(self, pico, stick_hz=1000):
        self.pico, self.news, self.written_us = pico, [], {}
        self.is_instant, self.on_news = False, lambda item: None
        self.heard = b""
        self._decoder = Decoder()
        self.link = Link(1, stick_hz)
        self.link.plug(self.now_ns)
        self.run_until_open()

    @property
    def now_ns(self):
        return round(self.pico.now_us * 1000)

    def run_until_open(self):
        for _ in range(1500):
            if self.run(0.01).link.phase is Phase.OPEN:
                return self
        raise AssertionError(self.heard.decode(errors="replace"))

    def run(self, seconds):
        end_us = self.pico.now_us + seconds * 1e6 - 1
        while self.pico.now_us < end_us:
            sent = self.link.outgoing(self.now_ns)
            packets = self.pico.step(USB_FRAME_US, sent, until_data=self.is_instant)
            for time_us, data in packets:
                self._note_events(time_us, data)
            data = b"".join(data for _, data in packets)
            self.heard = self.heard[-2000:] + data
            for item in self.link.receive(data, self.now_ns) + self.link.poll(self.now_ns):
                self.news.append(item)
                self.on_news(item)
        return self

    def of(self, kind):
        return [item for item in self.news if isinstance(item, kind)]

    def edges(self, input):
        return [edge for edge in self.of(InputEdge) if edge.input == input]

    @property
    def losses(self):
        return self.of(Loss)

    @property
    def sample_stamps_us(self):
        blocks = self.of(SampleBlock)
        return [block.device_us + offset for block in blocks for offset in block.offsets_us]

    def written(self, edge):
        """When the frame that holds this edge reached the host."""
        return self.written_us[self.link.description.inputs.index(edge.input), edge.device_us]

    def heap(self):
        """Ends the firmware. Returns the bytes in use at its start and its end, and those free."""
        self.pico.step(20_000, self.link.close(0)[0])
        said = self.pico.until(b">>> ", b"\x03")
        return [int(word) for word in said.split(b"HEAP")[1].split()[:3]]

    def _note_events(self, time_us, data):
        for *_, message in filter(None, map(decode, self._decoder.feed(data))):
            for at in range(0, len(message.records), 10) if isinstance(message, Events) else ():
                event = Event.unpack(message.records, at)
                if event.kind == Kind.EDGE:
                    self.written_us.setdefault((event.index, event.device_us), time_us)
