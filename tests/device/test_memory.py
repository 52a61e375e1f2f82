"""The rings follow from the profile and the heap."""

import pytest

from looprig.boards.tools.profile import Profile
from looprig.boards.virtual.script import Pins
from tests.support.bench import Bench

PICO, PICO_W = 237_000, 180_000  # bytes of heap


def holds(name, heap, largest_piece=None):
    memory, profile = (
        Bench().firmware.module("rigfw.memory"),
        Pins(name and Profile.find(name)).profile,
    )

    def allocate(size):
        if size > (largest_piece or heap):
            raise MemoryError
        return bytearray(size)

    code = 95_000 if profile["outputs"] else 60_000
    free = heap - code - (24_576 if profile["stick"] else 16_384)  # the latter for DMA
    memory.gc.mem_free, memory.bytearray = lambda: free, allocate
    buffers = memory.Buffers(profile)
    assert free - len(buffers.events) - len(buffers.samples) >= 32_000  # for the board's objects
    return len(buffers.events) // 10, len(buffers.samples) // 10


def test_a_pico_holds_a_minute_of_eight_buttons_or_five_seconds_of_its_stick():
    assert holds("hub", PICO) == (9728, 0)
    assert holds("stick", PICO)[1] == 5120


@pytest.mark.parametrize("name", ["hub", "reward", None])
def test_a_smaller_heap_holds_less(name):
    assert 1000 < holds(name, PICO_W)[0] < holds(name, PICO)[0]


def test_a_heap_in_pieces_holds_what_fits_in_its_largest():
    assert 3800 < sum(holds("reward", PICO, largest_piece=40_000)) <= 4000


def test_heap_without_room_is_named():
    with pytest.raises(MemoryError, match="too small"):
        holds("hub", 110_000)
