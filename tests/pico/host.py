"""The real link, on an emulated Pico's own time."""

import json

from looprig.boards.tools.deploy import firmware_files
from looprig.boards.tools.profile import Profile
from looprig.core.frames import Decoder
from looprig.wire.codec import decode
from looprig.wire.link import Link, Phase
from looprig.wire.messages import Event, Events

USB_FRAME_US = 1000
PROFILE = """
buttons = [2, 3, 4, 5, 6, 7, 8, 9]
capture = "{capture}"
stick = {{ x = 26, y = 27 }}
outputs.valve = {{ pin = 15, active = "high", longest_ms = 5000, duty = 0.9 }}
outputs.ttl = {{ pin = 14, active = "low", longest_ms = 100, duty = 0.5 }}
"""
RUN = """
import gc, json, time
from rigfw.board import Board
board = Board(json.load(open("rigfw/profile.json")))
due = 0
def rest(_):
    global due
    {each_step}
try:
    gc.collect()
    before = gc.mem_alloc()
    board.run({rest})
except KeyboardInterrupt:
    print("HEAP", before, gc.mem_alloc(), gc.mem_free())
"""


def install(pico, folder, capture="best"):
    """Quicker than a deployment, with the same files."""
    (folder / "test.toml").write_text(PROFILE.format(capture=capture))
    pico.raw_repl()
    pico.execute("import os; os.mkdir('rigfw')")
    for path, content in firmware_files(Profile.find(str(folder / "test.toml")))[0].items():
        pico.execute(
            f"file = open({json.dumps(path)}, 'wb'); file.write({content!r}); file.close()"
        )
    pico.raw_repl()


class Host:
    def __init__(self, pico, stick_hz=1000, each_step=None):
        """`each_step` is a line of Python that runs after each pass of the firmware's loop."""
        self.pico, self.news, self.written_us = pico, [], {}
        self._decoder = Decoder()
        self.link = Link(1, stick_hz)
        pico.start(RUN.format(each_step=each_step or "pass", rest="rest" if each_step else ""))
        self.link.plug(self.now_ns)
        for _ in range(1000):
            if self.run(0.01).link.phase is Phase.OPEN:
                return
        raise AssertionError(self.heard[-2000:].decode(errors="replace"))

    heard = b""

    @property
    def now_ns(self):
        return round(self.pico.now_us * 1000)

    def run(self, seconds):
        for _ in range(round(seconds * 1e6 / USB_FRAME_US)):
            packets = self.pico.step(USB_FRAME_US, self.link.outgoing(self.now_ns))
            for time_us, data in packets:
                self._note_events(time_us, data)
            data = b"".join(data for _, data in packets)
            self.heard = self.heard[-2000:] + data
            self.news += self.link.receive(data, self.now_ns) + self.link.poll(self.now_ns)
        return self

    def of(self, kind):
        return [item for item in self.news if isinstance(item, kind)]

    def heap(self):
        """Ends the firmware. Returns the bytes in use at its start and its end, and those free."""
        self.pico.step(20_000, self.link.close(0)[0])
        said = self.pico.until(b"\x04>", b"\x03")
        return [int(word) for word in said.split(b"HEAP")[1].split()[:3]]

    def _note_events(self, time_us, data):
        for *_, message in map(decode, self._decoder.feed(data)):
            for at in range(0, len(message.records), 10) if isinstance(message, Events) else ():
                event = Event.unpack(message.records, at)
                self.written_us.setdefault((f"button{event.index}", event.device_us), time_us)
