"""A task's files and media, its measures and pay, and the skeleton of a new one."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import soundfile

import looprig
from looprig.experiment.archive import Archive
from looprig.experiment.experiment import Experiment
from looprig.experiment.schema.pages import PaymentTable
from looprig.media.store import MediaStore
from looprig.media.survey import survey
from looprig.record.tables.builders.payments import amount_for
from tests.support.commands import column
from tests.support.examples import NAMES, copied
from tests.support.records import raw_bytes
from tests.support.rehearsal import Rehearsal

ROWS = [
    {"word": "NA", "soa_ms": 1.5, "code": "007", "is_old": True, "color": "red", "n": 1},
    {"word": "a, b", "soa_ms": 2.0, "code": "12", "is_old": False, "color": "", "n": None},
]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def table(path, *columns, sheet=None):
    return Archive(path.parent).table(path.name, columns, sheet)


def changed(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    "text",
    [
        'Word,SOA ms,Code,is-old,Color,N\nNA,1.5,007,TRUE,red,1\n"a, b",2,12,false,,\n',
        "\ufeffList 1;;\r\n\r\nword;soa_ms;code;is old;color;n\r\nNA;1,5;007;true;red;1\r\na, b;2;12;FALSE;;NA",
    ],
)
def test_trial_list_as_csv(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert repr(table(tmp_path / "t.csv")) == repr(ROWS)


def test_trial_list_as_a_workbook_and_its_sheets(tmp_path):
    rows = [["List 1"], [], list(ROWS[0]), *([*row.values()] for row in ROWS)]
    workbook(path := tmp_path / "t.xlsx", Notes=[["Read me"]], Trials=rows)
    assert repr(table(path, sheet="trials")) == repr(table(path, "word")) == repr(ROWS)
    with pytest.raises(looprig.InputError, match="any of the sheets 'Notes', 'Trials'"):
        table(path)
    workbook(path, Trials=[["a", "b"], [1, "#DIV/0!"]])
    with pytest.raises(looprig.InputError, match="line 2: b is '#DIV/0!'"):
        table(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a,b\nx,150\ny,"1,250.5"', "line 3: b is '1,250.5'"),
        ("a,b,c\nx,y,1\nTotal,,1", "remove the row of totals"),
        ("a,b\n,ms\nx,1", "if that is its unit"),
        ("1,2\n3,4", "this seems to be the header"),
        ("a,b\n", "has no row"),
    ],
)
def test_trial_list_that_would_be_misread_is_refused(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(looprig.InputError, match=message):
        table(tmp_path / "t.csv")


def test_merged_cell_counts_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["block", "word"], [1, "a"], [None, "b"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "t.xlsx")
    assert [row["block"] for row in table(tmp_path / "t.xlsx")] == [1, 1]


def test_replay_reads_the_archive_and_sessions_of_two_lists_are_not_pooled(cli, tmp_path):
    path = copied("pictures", tmp_path, '{ agent = "pictures:Guesser" }', "seed = 1")
    cli("simulate", path, "--out", "a.mcap")
    workbook(tmp_path / "trials.xlsx", Trials=[["picture", "category"], ["figures/ring.svg", "x"]])
    cli("replay", "a.mcap", "--verify", "--task", "pictures:Pictures")
    cli("simulate", path, "--out", "b.mcap")
    assert "file.trials.xlsx" in cli.refusal("analyze", "a.mcap", "b.mcap")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("figures/oval.png", None, "oval.png: there is no such file"),
        ("figures/oval.png", b"\x89PNG\r\n\x1a\n", "oval.png: cannot be decoded"),
        ("figures/square.jpg", b"", "square.jpg: cannot be decoded"),
        ("figures/ring.svg", b"<svg><circle/></svg>", "xmlns"),
        ("figures/ring.svg", b"<svg", "ring.svg: cannot be decoded"),
        ("trials.xlsx", b"picture,category", "trials.xlsx: is no workbook"),
    ],
)
def test_check_refuses_a_missing_or_undecodable_file(cli, tmp_path, name, content, message):
    path = copied("pictures", tmp_path)
    Path(name).unlink() if content is None else Path(name).write_bytes(content)
    assert message in cli.refusal("check", path)


@pytest.mark.parametrize("suffix", ["wav", "mp3", "ogg"])
def test_media_that_code_and_tables_name_are_found_without_a_list(cli, tmp_path, suffix):
    path = copied("pictures", tmp_path)
    changed(tmp_path / "pictures.py", "def media(", "def unused(")
    changed(tmp_path / "pictures.py", "beep(220)", f'"wrong.{suffix}"')
    assert "(it is named in pictures.py, line" in cli.refusal("check", path)
    Path(f"wrong.{suffix}").write_bytes(b"RIFF" + bytes(400))
    assert "cannot be decoded" in cli.refusal("check", path)
    soundfile.write(f"wrong.{suffix}", np.sin(np.arange(9000) / 9), 44_100)
    cli("check", path)
    assert len(survey(Experiment.read(path), Archive(tmp_path)).announced) == 5


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (looprig.Image(np.full((2, 2), 255.0)), "from 0 to 1"),
        (looprig.Image(np.zeros((2, 9000))), "8192"),
        (looprig.Sound(np.array([np.nan])), "from -1 to 1"),
        (looprig.Sound(np.zeros((2, 900))), "two columns"),
    ],
)
def test_array_that_would_come_out_wrong_is_refused(part, message):
    with pytest.raises(ValueError, match=message):
        MediaStore(None, Archive(None)).announce(part)


def test_scene_in_degrees_needs_its_display_measured(cli, tmp_path):
    path = copied("tracking", tmp_path)
    changed(tmp_path / "tracking.py", '"#4db2ff")))', '"#4db2ff")), layout="degrees")')
    assert "seat 0 display = { width_cm" in cli.refusal("check", path)


@pytest.mark.slow
def test_own_measures_in_analyze_its_report_sweep_and_power(cli, tmp_path):
    path = copied("public_goods", tmp_path)
    cli("simulate", path, "--out", "s.mcap")
    gifts = looprig.load("s.mcap").gifts
    assert "add --task public_goods:PublicGoods" in cli("analyze", "s.mcap").err
    facts = cli(
        "analyze", "s.mcap", "--task", "public_goods:PublicGoods", "--report", "r.html", "--json"
    ).json
    assert facts["share_given"] == pytest.approx((gifts.given / gifts.endowment).mean())
    assert "share_given" in Path("r.html").read_text()
    cli("sweep", path, "--vary", "rounds=1,2", "--out", "t.csv")
    assert all(0.2 < float(it) < 0.8 for it in column("t.csv", "share_given"))
    study = "[study]\ngroups = 4\n[conditions]\na.settings.factor = 1.5\nb.settings.factor = 3.0"
    path.write_text(path.read_text() + study)
    assert "share_given" in cli("study", "power", path, "--runs", 10, "--workers", 1).out


@pytest.mark.parametrize(("score", "amount"), [(None, 1), (5, 1.01), (-900, 0.5), (1e6, 20)])
def test_amount(score, amount):
    assert amount_for(score, PaymentTable(base=1, per_point=0.001, least=0.5, most=20)) == amount


def test_session_that_is_resumed_only_for_its_questionnaire_pays_the_same(tmp_path):
    path = copied("public_goods", tmp_path, "{ phone = true, count = 4 }", "settings.rounds = 1")
    session = Rehearsal(Experiment.read(path)).arrive().give("start").wait(1)
    for seat in range(4):
        session.answer(seat, seat)
    earned = session.tables()["seat_payments"]
    assert (earned.amount > 5).all()
    assert session.resumed().resumed().tables()["seat_payments"].equals(earned)


def test_resumption_reads_the_old_list_and_refuses_another_picture(lab):
    path = copied("pictures", lab.folder, '{ agent = "pictures:Guesser" }')
    first = lab.start("run", path, "--out", "a.mcap", "--headless", "--web-port", 0)
    first.says("has started")
    first.interrupt()
    resume = "run", path, "--out", "b.mcap", "--resume", "a.mcap", "--headless", "--web-port", 0
    (lab.folder / "trials.xlsx").unlink()
    changed(lab.folder / "figures/ring.svg", "#4db2ff", "red")
    lab.run(*resume, status=2).says("ring.svg: has changed")
    changed(lab.folder / "figures/ring.svg", "red", "#4db2ff")
    lab.run(*resume)
    lab.run("replay", "b.mcap", "--verify", "--task", "pictures:Pictures")


def test_one_who_withdraws_is_paid_and_their_words_are_redacted(cli, tmp_path):
    session = Rehearsal(Experiment.read(copied("public_goods", tmp_path))).arrive().give("start")
    session.wait(1).answer(0, "my secret", "chat")
    for seat in range(4):
        session.answer(seat, 0)
    session.give("end").answer(0, 1).answer(0, "my reason").give("withdraw", 0).interrupt()
    had = looprig.load(session.save(Path("s.mcap"))).gifts.endowment
    cli("pay", "s.mcap", "--out", "pay.csv")
    assert list(map(float, column("pay.csv", "score"))) == had.tolist()
    cli("redact", "s.mcap", "--seat", 0, "--out", "r.mcap")
    for words in (b"my secret", b"my reason", b'"kind":"score"'):
        assert (words in raw_bytes(Path("s.mcap")), words in raw_bytes(Path("r.mcap"))) == (
            True,
            False,
        )
    assert "is redacted" in cli.refusal("pay", "r.mcap")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.slow
def test_example_is_short_and_keeps_the_contract(name, tmp_path):
    looprig.check_contract(copied(name, tmp_path))
    assert len((tmp_path / f"{name}.py").read_text().splitlines()) < 100


@pytest.mark.slow
def test_skeleton_passes_its_own_test_and_is_never_overwritten(cli):
    cli("init", "my_task", "--new")
    assert subprocess.run([sys.executable, "-m", "pytest", "-q"], check=False).returncode == 0
    assert "exists" in cli.refusal("init", "my_task", "--new")
    assert "Python has a module" in cli.refusal("init", "random", "--new")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('self.stage.random("numbers").shuffled(range(10, 100))[:2]', '__import__("random").sample(range(99), 2)', "One seed"),
        ("    def score(", "    measures = staticmethod(lambda tables: tables['trails'])\n\n    def score(", "KeyError: 'trails'"),
        ("Outcome(correct)", "Outcome(str(correct))", "outcomes.correct has 'True'"),
        ("    def scene(self):\n", "    def scene(self):\n        self.stage.random('numbers').below(2)\n", "looked at"),
        ("if self.done == self.settings.trials:", "self.n = getattr(self, 'n', 0) + 1\n        assert self.n == self.done + 1\n        if self.done == 5:", "After a crash"),
        ("        self.start()\n", "        self.start()\n        1 / correct\n", "ZeroDivisionError: division by zero (mine.py, line 63)"),
    ],
)  # fmt: skip
@pytest.mark.slow
def test_contract_names_what_a_task_breaks(cli, old, new, message):
    cli("init", "mine", "--new")
    changed(Path("mine.py"), old, new)
    assert message in cli.refusal("check", "mine.toml", "--contract")


def test_task_with_an_attribute_called_score_has_no_score(cli):
    cli("init", "mine", "--new")
    changed(
        Path("mine.py"), "    def score(self, seat):\n        return self.points", "    score = 0"
    )
    cli("simulate", "mine.toml", "--out", "s.mcap")
    assert "has no score" in cli.refusal("pay", "s.mcap")
