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
from tests.support.experiments import game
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
        ("give rat 1", "no 'rat'; add it with `looprig subjects add`, or use one of: m1"),
        ("weigh m1 20 --day 2020-05-31", "before its birth on 2020-06-01"),
        ("give m1 1 --day 2020-05-31", "before its birth on 2020-06-01"),
        ("correct m1 --why x --born 2020-09-02", "2020-09-01, before its birth"),
        ("give m1 400 --day 2020-09-02", "400 ml on 2020-09-02, more than its weight of 24 g"),
        ("correct m1 --why x --liquid-ml 25 --day 2020-09-01", "more than its weight"),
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
    cli("subjects", "add", "m1", "--sex", "F", "--born", "2020-06-01")
    cli("subjects", "weigh", "m1", 24, "--day", "2020-09-01")
    before = cli("subjects", "--json").json
    assert message in cli.refusal("subjects", *words.split())
    assert cli("subjects", "--json").json == before


def test_unlikely_entry_is_taken_with_a_remark_and_can_be_taken_back(cli):
    cli("subjects", "add", "m1")
    assert "no weight" in cli("subjects", "give", "m1", 400).err
    assert not cli("subjects", "correct", "m1", "--liquid-ml", 1, "--why", "a slip").err
    assert not cli("subjects", "weigh", "m1", 25, "--day", YESTERDAY).err
    assert "lost 19%" in cli("subjects", "weigh", "m1", 20.25).err
    assert not cli("subjects", "give", "m1", 1).err
    assert "40% of its weight" in cli("subjects", "give", "m1", 6.1).err
    cli("subjects", "correct", "m1", "--day", YESTERDAY, "--weight-g", 0, "--why", "not m1")
    days = cli("subjects", "show", "m1", "--json", "--report", "m1.html").json["days"]
    assert [it["weight_g"] for it in days] == [20.25]
    assert "Weight and liquid</h2>\n<figure>" in Path("m1.html").read_text()


def test_correction_of_a_memory_says_what_it_has_changed(cli):
    cli("subjects", "add", "m1")
    with closing(Diary()) as diary:
        diary.remember(coded("m1").key, "maze", 1, {"level": 2})
    correct = "subjects", "correct", "m1", "--why", "x", "--memory"
    told = cli(*correct, "level=3")
    assert (told.out, told.err) == ("Corrected m1's memory of maze: level from 2 to 3.\n", "")
    assert "level was a number, and is now text" in cli(*correct, "level=4,5").err
    assert "has no key 'levle'; did you mean 'level'?" in cli.refusal(*correct, "levle=3")
    assert "write KEY=VALUE" in cli.refusal(*correct, "level")


def test_session_that_moves_to_another_code_leaves_a_trace_with_both(cli):
    cli("subjects", "add", "m1")
    with closing(Diary()) as diary:
        diary.begin(1, None, [coded("in the lobby")])
        visit(1, 0.25, 0.5)
        for code in ("slip", "m2", "M02"):
            diary.assign(1, [coded(code)])
    first, second = cli("subjects", "--json").json
    moves = [it for it in (*first["entries"], *second["entries"]) if it["why"]]
    assert [(it["was"], it["value"]) for it in moves] == [("m1", "slip"), ("slip", "m2")]
    assert all("0.25 ml" in it["why"] for it in moves)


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


def test_birth_that_is_still_to_come_is_refused(cli):
    Path("e.toml").write_text(game() + "\n[subjects.m1]\nborn = 2999-06-01\n")
    assert "subjects.m1.born: 2999-06-01 is still to come" in cli("check", "e.toml", status=2).err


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
