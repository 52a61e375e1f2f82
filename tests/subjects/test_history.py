"""The command `subjects`, the day's warnings, and the stored ledgers of each version."""

import shutil
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import pytest

from looprig.subjects.database import VERSION, ledger_path
from looprig.subjects.diary import Diary, Visit
from looprig.subjects.subject import coded
from looprig.subjects.tally import Tally
from tests.support.examples import copied
from tests.support.pages import command, open_console, photograph, picture, recorded

YESTERDAY = date.today() - timedelta(days=1)
STORED = Path(__file__).with_name("ledgers")


def visit(run, ml, correct):
    with closing(Diary()) as diary:
        diary.charge(diary.begin(run, None, [coded("m1")]), ml, 2, "box.valve", "drop")
        diary.note_visit(run, Visit("<b>$x$", "box", "s.mcap", 9, {"correct": correct}, {}, 1, 2))


def test_days_add_up_and_a_correction_leaves_a_trace(cli):
    cli("subjects", "add", "m1", "--species", "Mus musculus", "--sex", "f")
    visit(1, 0.25, 0.5)
    visit(2, 0.25, 0.9)
    assert "0.5 ml too little" in cli("subjects").out
    assert "0.75 ml, 0.25 ml too little" in cli("subjects", "give", "M01", 0.25).out
    cli("subjects", "weigh", "m1", 243, "--day", YESTERDAY)
    assert "weighed 243 g" in cli.refusal("subjects", "weigh", "m1", 24.3, "--day", YESTERDAY)
    cli("subjects", "correct", "m1", "--day", YESTERDAY, "--weight-g", 24.3, "--why", "a slip")
    assert (
        "0.5 ml too much"
        in cli("subjects", "correct", "m1", "--liquid-ml", 2.5, "--why", "a leak").out
    )

    told = cli("subjects", "show", "m1", "--json", "--report", "m1.html").json
    assert [(it["weight_g"], it["total_ml"]) for it in told["days"]] == [(24.3, 0), (None, 2.5)]
    traces = [(it["was"], it["value"], it["why"]) for it in told["entries"] if it["why"]]
    assert traces == [(243, 24.3, "a slip"), (0.75, 1.75, "a leak")]
    assert (told["species"], told["sex"]) == ("Mus musculus", "F")
    assert "correct  ▅█" in cli("subjects", "show", "m1").out
    assert "&lt;b&gt;" in Path("m1.html").read_text()
    with closing(Diary()) as diary:
        assert diary.charge(2, 0.01, 2, "box.valve", "drop") is None


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("give m2 1", "the ledger has no 'm2'"),
        ("give m1 nan", "must be above 0"),
        ("weigh m1 20 --day 2999-01-01", "still to come"),
        ("add m1 --sex M", "m1 has the sex F"),
        ("add m2 --species mouse", "write the Latin name"),
        ("correct m1 --why x", "say what to correct"),
        ("correct m1 --why x --sex M --liquid-ml -1", "must be above 0"),
        ("correct m1 --why x --memory a=1", "no task has kept a memory"),
    ],
)
def test_wrong_entry_is_refused_and_changes_nothing(cli, words, message):
    cli("subjects", "add", "m1", "--sex", "F")
    before = cli("subjects", "--json").json
    assert message in cli.refusal("subjects", *words.split())
    assert cli("subjects", "--json").json == before


def test_tally_has_means_and_shares_but_not_of_free_text():
    tally = Tally()
    for n in range(10):
        tally.add({"ok": n < 7, "rt": None if n else 0.4, "side": "ab"[n < 2], "said": str(n)})
    assert tally.measures() == {"ok": 0.7, "rt": 0.4, "side = a": 0.8, "side = b": 0.2}


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_stored_ledger_of_each_version_opens_whole(cli, version):
    ledger_path().parent.mkdir()
    shutil.copy(STORED / f"{version}.sqlite", ledger_path())
    mouse, rig = cli("subjects", "--json").json
    assert (mouse["code"], mouse["days"][0]["valves_ml"], rig["days"][0]["total_ml"]) == (
        "m1",
        0.3,
        0.5,
    )
    if version > 1:
        assert (mouse["born"], mouse["days"][0]["weight_g"]) == ("2026-06-01", 24.3)
        assert (mouse["memory"], mouse["runs"][0]["visit"]["trials"]) == (
            {"maze": {"correct": 7}},
            9,
        )


def test_ledger_from_a_newer_looprig_is_left_alone(cli):
    cli("subjects")
    with closing(sqlite3.connect(ledger_path())) as database:
        database.execute("PRAGMA user_version = 99")
    assert "from a newer looprig" in cli.refusal("subjects")


def test_person_without_liquid_facts_or_memory_is_not_entered(lab):
    text = 'task = "tasksets"\nseats = [{ key = ["D", "F", "J", "K"], participant = "Ann" }]\n'
    lab.run("subjects")
    session = lab.session(text, "--headless")
    session.says("has started")
    assert session.interrupt() == 0
    assert b"Ann" not in ledger_path().read_bytes()


def test_console_warns_of_too_little_and_of_too_much(lab, browser):
    lab.board("box", (), "--profile", "two-choice")
    path = copied("two_choice", lab.folder)
    facts = '[subjects.m7]\nspecies = "Mus musculus"\nsex = "F"\nborn = 2026-06-01\n'
    path.write_text(path.read_text().replace("cap_ml = 1", "cap_ml = 1\nleast_ml = 0.6") + facts)
    lab.run("subjects", "add", "m7")
    lab.run("subjects", "weigh", "m7", 24.3)
    session = lab.start("run", path, "--out", "s.mcap", "--web-port", 0, "--subject", "m7")
    console = open_console(browser, session)

    def warns(text):
        def has_it(it):
            return any(text in row["text"] and row["cure"] for row in it["health"])

        return picture(session, has_it)["reward"]

    assert not command(session, "excuse", text="screen")
    lab.run("subjects", "give", "m7", 0.25)
    assert not command(session, "start")
    picture(session, lambda it: it["phase"] == "play")
    assert not command(session, "end")
    assert warns("needs 0.35 more") == "0.25 of 1 ml"
    photograph(console, "too-little")
    lab.run("subjects", "give", "m7", 1)
    warns("too much: m7 has had 1.25 of 1 ml")
    assert session.interrupt() == 0
    age_days = (date.today() - date(2026, 6, 1)).days
    assert recorded(lab).subject_facts.iloc[0].tolist()[1:6] == [
        "Mus musculus",
        "F",
        "2026-06-01",
        age_days,
        24.3,
    ]
