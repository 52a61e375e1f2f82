"""Files of each released format open, whole. Beside each lie the tables that its release exported.

Of format 1: `resumed` has a board that reboots, a spare button, a keyboard and agents. `study` has
a sham, outputs, a note and a closing. `maze` has a stick and a valve. The other two are simulated.
Of format 2: `study` has a sham, a stand-in and a closing. `own` has values that JSON lacks.
`resumed` has what it recalls, a lost key, phases and numbered questions. `answers` has those, a
file, pages and scores.
"""

from pathlib import Path

import pandas as pd
import pytest
from msgspec.structs import replace

import looprig
from looprig.experiment.experiment import Experiment
from looprig.live.resume import Resumption
from looprig.offline.replay import replay
from looprig.record.format.entries import FORMAT
from looprig.record.format.reader import Record
from looprig.record.takes import note_sequel, sequels_of
from tests.support.bids import errors_in
from tests.support.commands import column

FILES = sorted(Path(__file__).with_name("formats").glob("*/*.mcap"))
every_file = pytest.mark.parametrize("path", FILES, ids=lambda it: f"{it.parent.name}-{it.stem}")


def test_every_format_has_files():
    assert {Record(path).header.format for path in FILES} == set(range(1, FORMAT + 1))


@every_file
def test_every_table_and_column_comes_out_as_it_did(cli, path, tmp_path):
    session = looprig.load(path)
    assert (session.is_finished, session.warnings) == (True, [])
    cli("export", path, "--to", tmp_path)
    stored = sorted(path.with_suffix("").glob("*.csv"))
    assert len(stored) >= 4
    for table in stored:
        then = pd.read_csv(table)
        now = pd.read_csv(tmp_path / table.name)[then.columns]
        pd.testing.assert_frame_equal(now, then, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "path", [it for it in FILES if it.stem not in ("own", "answers")], ids=lambda it: it.stem
)
def test_it_replays(path):
    assert replay(Record(path)).difference is None


def test_session_from_before_a_setting_resumes_with_its_unchanged_file(tmp_path):
    path = next(it for it in FILES if it.stem == "tasksets")
    file = Experiment.from_document(Record(path).header.experiment.as_written(), "e.toml")
    resumed = Resumption.prepare(file, path, tmp_path / "s.mcap").experiment
    assert (file.settings.announcement_s, resumed.settings.announcement_s) == (8, 0)


def test_resumption_in_another_folder_is_found(tmp_path):
    sequel = next(it for it in FILES if it.stem == "resumed")
    header = Record(sequel).header
    resumed = replace(header, started_unix_ns=header.resumes)
    assert sequels_of([tmp_path], resumed) == []
    note_sequel(sequel, resumed)
    assert sequels_of([tmp_path], resumed) == [sequel]


@pytest.mark.slow
def test_answers_and_pages_make_valid_bids(cli, tmp_path):
    cli("export", next(it for it in FILES if it.stem == "answers"), "--to", "b", "--format", "bids")
    (chat,) = tmp_path.glob("b/sub-001/*/beh/*seatanswers*.tsv")
    assert column(chat, "value") == ["'=hello", "0"]
    assert errors_in(tmp_path / "b") == []
