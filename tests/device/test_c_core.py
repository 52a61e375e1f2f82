"""The C firmware's portable core, against the real link. The sanitizers run these too."""

import ctypes
import json
import random
from itertools import pairwise

import pytest

from looprig.boards.conform import conform, rig, streams, unseen
from looprig.boards.conform.examiner import Options
from looprig.core.frames import Decoder, seal
from looprig.wire.codec import decode, encode
from looprig.wire.description import Channel, Description
from looprig.wire.messages import Event, Events, Header, Hello, Identity, Kind, Start, Store
from looprig.wire.news import SampleBlock
from tests.support.bench import MS, Bench, BenchWire, Direction
from tests.support.c_core import CoreFirmware, core, variable
from tests.wire.soak import deliver

JUMPERS = [("ttl", "button0"), ("ttl", "button1"), ("valve", "button3")]


class WithChannels(CoreFirmware):
    has_channels = True


class SeldomStepped(CoreFirmware):
    step_us = 4000


class Direct:
    """The core alone, with no cable."""

    def __init__(self, quiet_us=5000, has_channels=False, erase=True):
        if erase:
            ctypes.memset(variable("storage", ctypes.c_uint8 * 813), 0xFF, 813)
        self.now, self._decoder = variable("now_us"), Decoder()
        self.now.value = 2**32 - 1_000_000
        core().begin(7, 16, quiet_us, has_channels)

    def work(self, data=b""):
        """Returns what it says."""
        core().add_bytes(data, len(data))
        variable("write_room").value, count = 2**14, variable("written_count")
        for _ in range(200):
            if not core().step():
                break
        said = ctypes.string_at(variable("written", ctypes.c_char * 2**14), count.value)
        count.value = variable("driven_count").value = 0
        return [decode(body)[2] for body in self._decoder.feed(said)]

    def describe(self, message=None):
        said = self.work(encode(message or Hello(), 7))
        return Description.parse(next(it for it in said if isinstance(it, Identity)).description)

    def store(self, text):
        return self.describe(Store(text.encode())).calibration


@pytest.mark.slow
@pytest.mark.parametrize(("firmware", "drift_ppm"), [(CoreFirmware, 5900), (WithChannels, -5900)])
def test_it_keeps_every_rule_that_can_be_tried(firmware, drift_ppm):
    wire = BenchWire(firmware=firmware, drift_ppm=drift_ppm, start_ticks=2**32 - 5_000_000)
    verdicts = list(conform(wire, Options(ask=wire.press_all, jumpers=JUMPERS)))
    assert [it for it in verdicts if it.result == "fail"] == []
    untried = {it.__doc__ for it in (*unseen.RULES, *rig.RULES[-5:], *streams.RULES[3:])}
    assert {it.rule for it in verdicts if it.result == "skip"} <= untried


@pytest.mark.slow
def test_nothing_is_lost_outside_a_gap_through_the_soaks_faults():
    counts = deliver(20_000, seed=1, start_ticks=2**32 - 3_000_000, firmware=SeldomStepped)
    assert counts["events delivered"] + counts["events in gaps"] == 20_000
    assert (
        min(counts[it] for it in ("events in gaps", "samples delivered", "flipped", "reboot")) > 0
    )
    assert counts["events delivered"] > 5000


def test_channels_are_described():
    force, _ = Direct(has_channels=True).describe().analog
    assert force == Channel("force", "N", -2.5, 102.5 / 65535)


def test_calibrations_replace_their_keys_and_outlast_a_restart():
    board, odd = Direct(), {"a": 'x",}{\\', "b": [1, {"a": 2}]}
    assert board.store(json.dumps({"ab": 1, "a": 2})) == {"ab": 1, "a": 2}
    assert board.store(json.dumps(odd)) == {"ab": 1} | odd
    assert board.store('{"b":0}') == Direct(erase=False).describe().calibration
    assert board.describe().calibration == {"ab": 1, "a": odd["a"], "b": 0}


@pytest.mark.parametrize(
    "text", ["", "{}", "[1]", '{"b":[1}', '{"b":1,}', '{"b}', "{b:1}", '{"b"}']
)
def test_what_is_no_object_changes_no_calibration(text):
    board = Direct()
    board.store('{"a":1}')
    assert board.store(text) == {"a": 1}


def test_calibration_that_would_not_fit_the_description_is_not_kept():
    board = Direct()
    kept = [len(board.store(json.dumps({f"key{n}": "x" * 100}))) for n in range(5)]
    assert kept[0] == 1
    assert kept[-1] == kept[-2] < 4


def test_loss_of_power_leaves_the_old_calibration_or_the_new():
    found = []
    for stores in range(25):
        board = Direct()
        board.store('{"a":1}')
        variable("stores_left", ctypes.c_int32).value = stores
        board.work(encode(Store(b'{"b":2}'), 7))
        found.append(Direct(erase=False).describe().calibration)
    old = found.count({"a": 1})
    assert 0 < old < 25
    assert found[old:] == [{"a": 1, "b": 2}] * (25 - old)


def test_any_intact_frame_leaves_it_able_to_answer():
    board, chance = Direct(), random.Random(0)
    for _ in range(3000):
        kind = chance.choice([*range(0x10, 0x16), 0x17, 0x18, 0x40])
        payload = bytes(chance.choice([0, 0, 0, 1, 2, 255]) for _ in range(chance.randrange(40)))
        board.now.value += chance.randrange(3000)
        board.work(seal(Header(1, kind, 7, 0).pack() + payload))
    assert board.describe().id == "native"


@pytest.mark.parametrize("seed", range(3))
def test_whatever_the_port_misses_the_reports_end_at_the_true_levels(seed):
    board, chance, levels, said = Direct(quiet_us=1000), random.Random(seed), [0] * 16, []
    board.work(encode(Start(1, 0), 7))
    for _ in range(4000):
        board.now.value += chance.choice([1, 5, 30, 200, 3000])
        input, was_deaf = chance.randrange(3), chance.random() < 0.1
        levels[input] = chance.randrange(2) if was_deaf else 1 - levels[input]
        core().add_change(board.now, input, levels[input], was_deaf)
        said += board.work()
    for _ in range(3):
        board.now.value += 20_000
        said += board.work()
    records = b"".join(it.records for it in said if isinstance(it, Events))
    events = [Event.unpack(records, at) for at in range(0, len(records), 10)]
    assert {it.kind for it in events} == {Kind.EDGE, Kind.MUTED, Kind.UNMUTED}
    for input in range(3):
        own = [it for it in events if it.index == input]
        assert own[-1].kind != Kind.MUTED
        assert own[-1].value == levels[input]
        for event, later in pairwise(own):
            assert event.device_us <= later.device_us
            assert (later.kind == Kind.EDGE) <= (
                event.kind != Kind.MUTED and event.value != later.value
            )


def test_stream_recovers_though_an_ack_takes_longer_than_its_ring_lasts():
    slow = Direction(delay_ns=40 * MS)  # the ring holds 20 ms
    bench = Bench(stick_hz=1000, firmware=CoreFirmware, down=slow).run_until_open().run(0.5)
    assert bench.losses == []
    bench.up.spoil = lambda data: b""
    bench.run(0.05).up.spoil = lambda data: data
    (loss,) = bench.run(1).losses
    assert (loss.cause, 30 < loss.lost < 150) == ("overflow", True)
    assert bench.of(SampleBlock)[-1].device_us > bench.crystal(bench.now_ns) - 20_000
