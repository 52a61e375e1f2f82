"""A session file is read as far as it can be, and never misread."""

import random

import pytest
from mcap.reader import make_reader

import looprig
from looprig.errors import InputError
from looprig.offline.replay import replay
from looprig.offline.simulate import play
from looprig.record.format.entries import Damage
from looprig.record.format.header import new_header
from looprig.record.format.reader import Record
from looprig.record.format.recover import recover
from looprig.record.format.writer import RecordWriter
from tests.support.experiments import experiment, game
from tests.support.records import change_one, moved_the_cursor, rewrite

STEPS_PER_CHUNK = 10


class Sample:
    """A file in small chunks, as a live session writes it. `flushes` are (bytes, entries)."""

    def __init__(self, path):
        self.flushes, steps, played = [], [], experiment(game(step_px=60.0, target_radius_px=200))
        ending = play(played, steps.append)
        with path.open("xb") as file:
            writer = RecordWriter(file)
            writer.write(new_header(played, "simulated", 0))
            self.flushes.append((file.tell(), 0))
            for count, step in enumerate(steps, 1):
                writer.write(step, step.applied_ns)
                if count % STEPS_PER_CHUNK == 0:
                    writer.flush()
                    self.flushes.append((file.tell(), count))
            writer.write(ending)
            writer.finish()
        self.path, self.bytes, self.entries = path, path.read_bytes(), list(Record(path))

    def with_bytes(self, data):
        path = self.path.with_name("changed.mcap")
        path.write_bytes(data)
        return path

    def flipped(self, at, bit=0):
        return self.with_bytes(
            self.bytes[:at] + bytes([self.bytes[at] ^ 1 << bit]) + self.bytes[at + 1 :]
        )


@pytest.fixture
def sample(tmp_path):
    return Sample(tmp_path / "s.mcap")


@pytest.mark.slow
def test_file_cut_at_any_byte_gives_all_that_was_flushed_and_says_it_is_unfinished(sample):
    for size in range(sample.flushes[0][0], sample.flushes[3][0] + 50):
        record = Record(sample.with_bytes(sample.bytes[:size]))
        flushed = max(count for end, count in sample.flushes if end <= size)
        assert list(record) == sample.entries[:flushed], size
        (warning,) = record.warnings()
        assert "unfinished" in warning


def test_file_cut_inside_its_header_gets_a_plain_message(sample):
    for size in (1, 8, 30, 200):
        with pytest.raises(InputError, match="cut short before the session began"):
            Record(sample.with_bytes(sample.bytes[:size]))


@pytest.mark.slow
def test_flipped_bit_costs_at_most_its_chunk_and_the_loss_is_counted(sample):
    chance, whole = random.Random(1), sample.entries
    ends = [end for end, _ in sample.flushes]
    framing = [*range(60), *range(ends[2], ends[2] + 60)]
    losses = 0
    for at in framing + chance.sample(range(len(sample.bytes)), 400):
        record = Record(sample.flipped(at, chance.randrange(8)))
        got = [entry for entry in record if not isinstance(entry, Damage)]
        assert not record.is_altered
        if got != whole:
            losses += 1
            (damage,) = record.damage
            first = max(count for end, count in sample.flushes if end <= at)
            assert damage.from_byte <= at < damage.to_byte
            assert got == whole[:first] + (whole[first + damage.lost :] if damage.lost else [])
            assert damage.lost == (STEPS_PER_CHUNK if at < ends[-1] else None)
    assert losses > 100


def test_block_of_zeros_across_several_chunks_is_one_loss(sample):
    start, end = sample.flushes[2][0] + 20, sample.flushes[4][0] + 20
    record = Record(
        sample.with_bytes(sample.bytes[:start] + bytes(end - start) + sample.bytes[end:])
    )
    assert list(record)[21:] == sample.entries[50:]
    assert [damage.lost for damage in record.damage] == [30]


def test_damage_is_a_gap_that_flags_its_trial_and_fails_verification(sample):
    path = sample.flipped(sample.flushes[3][0] + 100)
    session = looprig.load(path)
    assert (
        f"bytes {sample.flushes[3][0]} to {sample.flushes[4][0]} is damaged" in session.warnings[0]
    )
    assert list(session.gaps.cause) == ["damaged"]
    assert session.trials.gap.iloc[[0, -1]].tolist() == [True, False]
    assert "damaged chunk" in replay(Record(path)).difference


def test_recovered_file_is_standard_mcap_and_still_tells_its_losses(sample, tmp_path):
    cut = sample.flipped(sample.flushes[3][0] + 100).read_bytes()[: sample.flushes[-2][0] + 99]
    path = sample.with_bytes(cut)
    recover(Record(path), tmp_path / "r.mcap")
    with (tmp_path / "r.mcap").open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        assert reader.get_summary().statistics.message_count == len(list(reader.iter_messages()))
    before, after = looprig.load(path), looprig.load(tmp_path / "r.mcap")
    assert all(table.equals(after.tables[name]) for name, table in before.tables.items())
    assert (list(after.gaps.cause), len(after.warnings)) == (["damaged", "crash"], 2)
    assert path.read_bytes() == cut


def test_recovering_does_not_vouch_for_an_altered_file(sample, tmp_path):
    altered = rewrite(sample.path, tmp_path / "a.mcap", change_one(moved_the_cursor, error_ns=1))
    recover(Record(altered), tmp_path / "r.mcap")
    assert "hash" in replay(Record(tmp_path / "r.mcap")).difference


def test_newer_format_is_refused_with_the_cure(sample, tmp_path):
    def advance(entry):
        return entry | {"format": 99} if entry["kind"] == "header" else entry

    with pytest.raises(InputError, match=r"has format 99.*upgrade looprig"):
        Record(rewrite(sample.path, tmp_path / "new.mcap", advance))


@pytest.mark.parametrize(
    "command", [("replay", "--verify"), ("export", "--to", "out"), ("recover", "--out", "r.mcap")]
)
def test_every_command_reads_an_unfinished_file_and_says_so(lab, sample, command):
    path = sample.with_bytes(sample.bytes[: sample.flushes[5][0] + 30])
    lab.run(command[0], path, *command[1:]).says("unfinished")
