"""Reading routine steps in bulk gives the tables that reading each by itself does."""

from pathlib import Path

import pandas as pd
import pytest

from looprig.bench.offline import long_sessions
from looprig.engine.inputs import Edge, Readings, Samples, Stamp
from looprig.experiment.paradigm import find_paradigm
from looprig.offline.simulate import simulate
from looprig.record.format import reader, writer
from looprig.record.format.repeats import Bulk
from looprig.record.tables.session import session_of
from tests.support.experiments import KEY_SEAT, alone, board_seats, experiment, game
from tests.support.staged import Staged

STORED = sorted((Path(__file__).parent / "formats").glob("*/**/*.mcap"))


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(reader, "_BATCH_BYTES", 1)
    monkeypatch.setattr(writer, "_CHUNK_SIZE", 8000)
    monkeypatch.setattr("looprig.record.tables.rows.Rows.settle.__defaults__", (50,))


def share_read_in_bulk(path):
    """After checking that it makes no difference."""
    record, in_bulk = reader.Record(path), []

    def read(choice):
        for entry in record.in_bulk(choice):
            in_bulk.extend(entry.repeats if isinstance(entry, Bulk) else ())
            yield entry

    quick = session_of(record, record.header, read)
    slow = session_of(record, record.header, lambda _: record)
    assert quick.warnings == slow.warnings
    for name, table in slow.tables.items():
        pd.testing.assert_frame_equal(quick.tables[name], table, check_exact=True, obj=name)
    return sum(len(repeats.positions) for repeats in in_bulk) / record.position


def stick_session(path):
    document = long_sessions.lengthened(find_paradigm("rotation"), 0.01)
    document["settings"] = {"baseline_trials": 6, "cycles": 0}
    long_sessions.write_stick_session(document, "port", 0.25, path)
    return path


def test_stick_with_frames_and_probes(tmp_path):
    assert share_read_in_bulk(stick_session(tmp_path / "s.mcap")) > 0.8


def test_presses_with_rows_and_events(tmp_path):
    simulate(experiment(game(agents=3, step_px=4.0)), tmp_path / "s.mcap")
    assert share_read_in_bulk(tmp_path / "s.mcap") > 0.7


def test_events_that_drive_a_simulated_output(tmp_path):
    output = '[boards.b]\nport = "b"\n[[outputs]]\nboard = "b"\noutput = "ttl"\non = "move"\n'
    simulate(experiment(game(agents=3, more=output)), tmp_path / "s.mcap")
    assert share_read_in_bulk(tmp_path / "s.mcap") < 0.3


def test_rows_that_timers_make(tmp_path):
    simulate(alone("maze", "rule", rounds=2), tmp_path / "s.mcap")
    assert share_read_in_bulk(tmp_path / "s.mcap") > 0


def test_seat_that_changes_hands_beside_channels_and_blocks_of_any_size(tmp_path):
    session = Staged(
        tmp_path / "s.mcap", game(KEY_SEAT + board_seats("b", 0), agents=1, step_px=1.0)
    )
    session.start().play(trials=1)
    for number in range(900):
        session.now_ns += 1_000_000
        time_ns, stamp, size = session.now_ns, Stamp("board:b", 1, number), number % 3
        if number % 300 == 0:
            holder = session.experiment.stand_in if number == 300 else session.experiment.seats[0]
            session.apply(session.experiment.seating(0, holder))
        session.apply(Edge(0, "press", number % 2, "keyboard", time_ns, 7))
        counts = (number, -number, 2**40)[:size]
        session.apply(
            Readings("a0", None, "V", 1.5, 0.25, 500, counts, "board:b", time_ns, 9, stamp)
        )
        session.apply(Samples(1, "stick", (0, 999)[:size], counts[:2], counts[:2], "b", time_ns))
    assert share_read_in_bulk(session.end()) > 0.6


@pytest.mark.parametrize("share", [0.3, 0.6, 0.95])
def test_damage_in_the_middle_of_samples(tmp_path, share):
    data = bytearray(stick_session(tmp_path / "s.mcap").read_bytes())
    data[round(share * len(data)) : round(share * len(data)) + 200] = bytes(200)
    (tmp_path / "damaged.mcap").write_bytes(data)
    assert share_read_in_bulk(tmp_path / "damaged.mcap") > 0.7


@pytest.mark.parametrize("wrong", [b'"x":1.2.3', b'"x":"a"', b'"x":7'])
def test_one_odd_entry_among_routine_ones(tmp_path, monkeypatch, wrong):
    plain, count = writer.to_bytes, iter(range(10**6))

    def spoilt(entry):
        text = plain(entry)
        if next(count) != 400:
            return text
        before, _, after = text.partition(b'"x":')
        assert after
        return before + wrong + after[after.index(b",") :]

    monkeypatch.setattr(writer, "to_bytes", spoilt)
    simulate(experiment(game(agents=3, step_px=4.0)), tmp_path / "s.mcap")
    assert share_read_in_bulk(tmp_path / "s.mcap") > 0.7


def test_stored_records_of_each_format():
    assert max(map(share_read_in_bulk, STORED)) > 0.3
