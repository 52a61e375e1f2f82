"""One contract for both ways of reading a port, on both kinds of cable."""

import asyncio
import errno
import gc
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import serial

from looprig.boards.link.connection import Connection
from looprig.boards.link.transport import DescriptorTransport, ThreadTransport, open_port
from looprig.boards.virtual.cables import PtyCable, SocketCable
from looprig.errors import InputError
from looprig.system.clock import now_ns
from looprig.system.loops import new_loop

ALL_BYTES = bytes(range(256))


class Cable:
    def __init__(self, transport, kind, folder):
        self.board, self.name = kind(), str(folder / "board")
        self.board.link(folder / "board")
        self.got, self.times, self.losses = b"", [], 0
        self.transport = transport(self.open(), self.on_data, self.on_lost)

    def open(self):
        with ThreadPoolExecutor(1) as host:
            opening = host.submit(open_port, self.name)
            while not opening.done():
                self.board.wait(1000)
            return opening.result()

    async def heard(self, size):
        data = bytearray()

        def has_all():
            while self.board.can_read():
                data.append(self.board.read_byte())
            return len(data) >= size

        await self.until(has_all)
        return data

    def on_data(self, data, time_ns):
        self.got += data
        self.times.append(time_ns)

    def on_lost(self):
        self.losses += 1

    async def until(self, condition):
        async with asyncio.timeout(30):
            while not condition():
                await asyncio.sleep(0.005)


@pytest.fixture(params=[PtyCable, SocketCable])
def kind(request):
    return request.param


@pytest.fixture(params=[DescriptorTransport, ThreadTransport])
def on_cable(request, kind, tmp_path):
    async def run(scenario):
        cable = Cable(request.param, kind, tmp_path)
        try:
            await scenario(cable)
        finally:
            cable.transport.stop()
            cable.transport.close()

    return lambda scenario: asyncio.run(run(scenario))


def test_every_byte_value_passes_both_ways_and_is_stamped(on_cable):
    async def scenario(cable):
        before = now_ns()
        cable.board.write(ALL_BYTES)
        await cable.until(lambda: len(cable.got) == 256)
        assert cable.got == ALL_BYTES
        assert before <= cable.times[0] <= now_ns()
        cable.transport.write(ALL_BYTES)
        assert await cable.heard(256) == ALL_BYTES

    on_cable(scenario)


def test_unplugging_is_told_once_and_later_writes_are_harmless(on_cable):
    async def scenario(cable):
        cable.board.close()
        await cable.until(lambda: cable.losses)
        cable.transport.write(b"x")
        await asyncio.sleep(0.05)
        assert cable.losses == 1

    on_cable(scenario)


def test_port_is_exclusive_until_it_is_closed(on_cable):
    async def scenario(cable):
        with pytest.raises(InputError, match="in use by another program"):
            cable.open()
        cable.transport.stop()
        cable.transport.close()
        cable.open().close()
        assert cable.losses == 0

    on_cable(scenario)


def test_writes_to_a_board_that_never_reads_do_not_block(on_cable):
    async def scenario(cable):
        for _ in range(40_000):
            cable.transport.write(ALL_BYTES)
        cable.board.write(b"alive")
        await cable.until(lambda: cable.got == b"alive")

    on_cable(scenario)


def test_urgent_loop_reads_boards_and_still_serves_timers_and_other_sockets(tmp_path):
    async def scenario():
        cable, (near, far) = Cable(DescriptorTransport, PtyCable, tmp_path), socket.socketpair()
        near.setblocking(False)
        cable.board.write(b"edge")
        far.send(b"other")
        assert await asyncio.get_running_loop().sock_recv(near, 9) == b"other"
        await cable.until(lambda: cable.got == b"edge")
        cable.board.close()
        await cable.until(lambda: cable.losses)

    with asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(scenario())


@pytest.mark.parametrize("transport", [DescriptorTransport, ThreadTransport])
def test_port_is_never_closed_on_the_loop(tmp_path, monkeypatch, transport):
    """Linux holds a close up for 30 s if the board does not read."""
    closers, close = [], serial.Serial.close

    def note_closer(port):
        if port.is_open:
            closers.append(threading.current_thread())
        close(port)

    async def scenario():
        PtyCable().link(tmp_path / "board")
        connection = Connection([str(tmp_path / "board")], None, 0, print, transport)
        maintaining = asyncio.create_task(connection.maintain())
        while not connection.port:
            await asyncio.sleep(0.005)
        await connection.finish(now_ns())
        assert len(closers) == 1
        await maintaining

    gc.collect()  # or it might close a port that an earlier test has left
    monkeypatch.setattr(serial.Serial, "close", note_closer)
    asyncio.run(scenario())
    assert threading.main_thread() not in closers


def test_closing_drops_what_a_board_will_not_read(tmp_path, monkeypatch):
    """A pty never has bytes waiting, so that is imitated."""
    waiting = [100]
    monkeypatch.setattr(serial.Serial, "out_waiting", property(lambda _: waiting[-1]))
    monkeypatch.setattr(serial.Serial, "reset_output_buffer", lambda _: waiting.append(0))
    PtyCable().link(tmp_path / "board")
    open_port(str(tmp_path / "board")).close()
    assert waiting == [100, 0]


def test_pty_opens_where_its_speed_cannot_be_set_as_on_macos(tmp_path, monkeypatch):
    def refuse(_port, _speed):
        raise OSError(errno.ENOTTY, "Inappropriate ioctl for device")

    monkeypatch.delattr("termios.B921600", raising=False)
    monkeypatch.setattr(serial.Serial, "BAUDRATE_CONSTANTS", {})
    monkeypatch.setattr(serial.Serial, "_set_special_baudrate", refuse)
    board = PtyCable()
    board.link(tmp_path / "board")
    with open_port(str(tmp_path / "board")) as port:
        port.timeout = 5  # which sets the speed again
        board.write(b"edge")
        assert port.read(4) == b"edge"
