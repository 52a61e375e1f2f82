"""The firmware's own framing, on real MicroPython."""

import json
import subprocess

import pytest

from tests.support.parts import ROOT, VECTORS

RECEIVE = """
from rigfw.link.port import Port
from rigfw.link.receiver import IDLE, Receiver
receiver, bodies = Receiver(Port()), []
while (size := receiver.read()) != IDLE:
    if size:
        bodies.append(receiver.body[:size].hex())
print(json.dumps([bodies, receiver.bad_frames]))
"""
SEAL = """
from rigfw.link.codec import seal
body, out = sys.stdin.buffer.read(), bytearray(4096)
print(json.dumps(out[:seal(bytearray(body + bytes(4)), len(body), out)].hex()))
"""


def run(micropython, program, data, tmp_path):
    (tmp_path / "in").write_bytes(data)
    with (tmp_path / "in").open() as stdin:
        command = [micropython, "-c", "import json, sys\n" + program]
        return json.loads(subprocess.check_output(command, stdin=stdin, cwd=ROOT / "device"))


@pytest.mark.parametrize("vector", VECTORS["messages"], ids=lambda vector: vector["message"])
def test_firmware_seals_the_vector(micropython, vector, tmp_path):
    assert run(micropython, SEAL, bytes.fromhex(vector["body"]), tmp_path) == vector["wire"]


@pytest.mark.parametrize("vector", VECTORS["streams"], ids=lambda vector: vector["name"])
def test_firmware_receives_the_vector(micropython, vector, tmp_path):
    short = [body for body in vector["bodies"] if len(body) <= 2 * 156]
    dropped = vector["dropped"] + len(vector["bodies"]) - len(short)
    assert run(micropython, RECEIVE, bytes.fromhex(vector["wire"]), tmp_path) == [short, dropped]


@pytest.mark.parametrize("processor", ["armv6m", "armv7emsp"])
def test_firmware_compiles_for_the_pico_and_the_pico_2(processor, tmp_path):
    import mpy_cross

    for source in (ROOT / "device").rglob("*.py"):
        compiler = mpy_cross.run(f"-march={processor}", "-o", str(tmp_path / "out"), str(source))
        assert compiler.wait() == 0, source
