"""The rings follow from the profile and the heap."""

import pytest

from looprig.boards.tools.profile import Profile
from looprig.boards.virtual.script import Pins
from tests.support.bench import Bench

PICO, PICO_W = 237_000, 180_000  # bytes of heap


def holds(name, heap):
    bench = Bench()
    memory, profile = (
        bench.firmware.module("rigfw.memory"),
        Pins(name and Profile.find(name)).profile,
    )
    memory.gc.mem_free = lambda: heap - (24_576 if profile["stick"] else 16_384)
    buffers = memory.Buffers(profile)
    assert heap - sum(map(len, vars(buffers).values())) >= (
        125_000 if profile["outputs"] else 92_000
    )  # for its code
    return len(buffers.events) // 10, len(buffers.samples) // 10


def test_a_pico_holds_a_minute_of_eight_buttons_or_five_seconds_of_its_stick():
    assert holds("hub", PICO) == (9728, 0)
    assert holds("stick", PICO)[1] == 5120


@pytest.mark.parametrize("name", ["hub", "reward", None])
def test_a_smaller_heap_holds_less(name):
    assert 1000 < holds(name, PICO_W)[0] < holds(name, PICO)[0]


def test_heap_without_room_is_named():
    with pytest.raises(MemoryError, match="too small"):
        holds("hub", 110_000)
