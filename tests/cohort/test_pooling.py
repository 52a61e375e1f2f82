"""Only like is pooled with like, and nothing is left out unsaid."""

import random
import shutil
from pathlib import Path

import pandas as pd
import pytest

import looprig
from looprig.engine.inputs import Edge, Gap, Pause, Play, Skip, SlideTurn
from looprig.errors import InputError
from looprig.experiment.studies.study import Group, Study
from looprig.record.format.header import new_header
from looprig.record.format.reader import Record
from looprig.record.format.writer import writing
from looprig.session.facts import Presence
from tests.support.commands import column, rows
from tests.support.experiments import board_seats, game, phones, task_sets
from tests.support.staged import Staged, played

SHARED_RECORDS = Path(__file__).parents[3] / "shared/faults/records"
TIMED = {
    "batches": 1,
    "trials_per_batch": 5,
    "trial_limit_s": 2.0,
    "step_px": 1.0,
    "countdown_s": 1.0,
}


def simulated(cli, path, text, *options):
    Path("e.toml").write_text(text)
    Path(path).parent.mkdir(exist_ok=True)
    cli("simulate", "e.toml", "--out", path, *options)


def left_out(folder="t"):
    return {Path(it["file"]).name: it["reason"] for it in rows(f"{folder}/exclusions.csv")}


@pytest.mark.slow
def test_each_file_of_a_folder_counts_once_or_is_named(cli):
    for name in "ab":
        played(Path(f"d/{name}.mcap"), task_sets(name, participant=ord(name)))
    simulated(cli, "d/try.mcap", task_sets("a"))
    played(Path("d/0-stray.mcap"), game())
    Staged(Path("d/lobby.mcap"), task_sets("a")).end()
    shutil.copy("d/a.mcap", "d/a - Copy.mcap")
    Path("d/b-backup.mcap").write_bytes(Path("d/b.mcap").read_bytes()[:-3000])
    Path("d/empty.mcap").touch()
    Path("d/notes.xlsx").touch()
    Path("d/a.log").touch()
    Path("d/older").mkdir()
    expected = {
        "try.mcap": "simulated", "0-stray.mcap": "other_task", "lobby.mcap": "not_started",
        "a - Copy.mcap": "copy", "b-backup.mcap": "copy", "empty.mcap": "unreadable",
        "notes.xlsx": "other_file", "older": "folder",
    }  # fmt: skip
    told = cli("export", "d", "--to", "t").err
    assert left_out() == expected
    assert column("t/sessions.csv", "session") == ["a", "b"]
    analysis = cli("analyze", "d", "--report", "r.html", "--against", "none")
    for name in expected:
        assert all(name in text for text in (told, analysis.err, Path("r.html").read_text()))
    fitted = cli("fit", "d", "--model", "rl", "--seeds", 1, "--generations", 2, "--json").json
    assert (len(fitted["fits"]), len(fitted["cohort"]["exclusions"])) == (2, len(expected))

    cli("export", "d", "--to", "b", "--format", "bids", "--task", "tasksets")
    assert len(list(Path("b").glob("sub-*/ses-*"))) == 2
    assert sorted(column("b/sourcedata/exclusions.tsv", "reason")) == sorted(expected.values())
    assert ".mcap" not in Path("b/sourcedata/exclusions.tsv").read_text()


def test_stray_file_that_is_named_is_blamed_wherever_it_stands(cli):
    files = [played(Path("stray.mcap"), game())]
    files += [played(Path(f"{n}.mcap"), task_sets(participant=n)) for n in range(2)]
    assert "stray.mcap: is a session of neurongame" in cli.refusal("analyze", *files)
    assert "choose one with --task" in cli.refusal("analyze", *files[:2])


def test_workbook_counts_as_its_csv_does_and_excels_lock_file_not_at_all(cli):
    Path("d").mkdir()
    Path("p.csv").write_text("trial,rotation,response\n0,0,1\n1,30,-5.5\n")
    pd.read_csv("p.csv").to_excel("d/p.xlsx", index=False)
    Path("d/~$p.xlsx").touch()
    found, expected = (cli("analyze", it, "--task", "rotation") for it in ("d", "p.csv"))
    assert (found.out, found.err) == (expected.out, "")


@pytest.mark.parametrize(
    ("changed", "key"),
    [
        (game(phones("C"), agents=7, step_px=30.0), "settings.step_px"),
        (game(phones("C"), agents=7, model="bayes"), "players"),
        (
            game(phones("C"), agents=7, more="[session]\npractice_trials = 1"),
            "session.practice_trials",
        ),
        (
            game(phones("C"), agents=7, more='[screen]\ninstructions = "Hurry"'),
            "screen.instructions",
        ),
        (game(phones("C"), agents=7, more="[exclusions]\nleast_trials = 1"), "exclusions"),
    ],
)
@pytest.mark.parametrize("is_pilot", [False, True], ids=["live", "pilot"])
@pytest.mark.slow
def test_session_that_differs_is_refused_with_the_difference_and_the_way_on(
    cli, changed, key, is_pilot
):
    texts = {
        "0": changed,
        "a": game(phones("A"), agents=7),
        "b": game(phones("B"), agents=7, seed=8),
    }
    for name, text in texts.items():
        simulated(cli, f"d/{name}.mcap", text) if is_pilot else played(Path(f"d/{name}.mcap"), text)
    for command in (("analyze", "d"), ("fit", "d"), ("export", "d", "--to", "t")):
        refusal = cli.refusal(*command)
        assert refusal.startswith(f"looprig: d/0.mcap: {key} is ")
        assert refusal.endswith(f"--may-differ {key}\n")
    cli("export", "d", "--to", "t", "--may-differ", key)
    assert len(set(column("t/sessions.csv", key))) == 2


def test_models_can_be_compared_by_naming_their_files(cli):
    for model in ("bayes", "sarsa"):
        simulated(cli, f"d/{model}.mcap", game(model=model))
    assert "players is" in cli.refusal("analyze", "d")
    assert len(cli("analyze", "d/bayes.mcap", "d/sarsa.mcap", "--json").json["sessions"]) == 2


@pytest.mark.slow
def test_conditions_may_differ_only_in_what_the_study_sets(cli):
    def run(number, condition, **settings):
        study = (
            "[study]\ngroups = 4\n[conditions]\na = {}\nb = {agents = 1, settings.step_px = 50.0}"
        )
        Path("s.toml").write_text(
            game("[[seats]]\nphone = true\ncount = 4\n" + study, 0, **settings)
        )
        group = Group(number, condition, number, (number,) if condition == "b" else ())
        played(Path(f"d/{number}.mcap"), Study.read(Path("s.toml")).experiment(group))

    run(1, "a"), run(2, "b")
    cli("analyze", "d")
    Path("d/2.mcap").unlink()
    run(3, "b", target_radius_px=99.0)
    assert "settings.target_radius_px" in cli.refusal("analyze", "d")


def test_aborted_take_and_its_repeat_are_one_group(cli):
    Path("s.toml").write_text(task_sets(more="[study]\ngroups = 2\n[conditions]\na = {}\nb = {}"))
    study = Study.read(Path("s.toml"))
    cli("study", "plan", "s.toml")
    played(study.file_of(2), study.experiment(Group(2, "b", 2, ())))
    Staged(study.file_of(1), study.experiment(Group(1, "a", 1, ()))).end()
    assert [it.endswith(" run") for it in cli("study", "plan", "s.toml").out.splitlines()[1:3]] == [
        False,
        True,
    ]
    Staged(study.file_of(1, 2), study.experiment(Group(1, "a", 1, ()))).start().play(trials=4).end()
    played(study.file_of(1, 3), study.experiment(Group(1, "a", 1, ()), take=2))
    facts = cli("analyze", "data", "--json").json
    first, second, _ = (it["correct"] for it in facts["participants"])
    one, _ = facts["conditions"]["groups"]
    assert one["correct"] == pytest.approx((3 * first + 12 * second) / 15)


def test_resumption_that_broke_off_is_listed_and_two_real_ones_are_refused(cli):
    Path("d").mkdir()
    first = Staged(Path("d/a.mcap"), game()).start().play(trials=2)
    first.end()
    with writing(Path("d/broken.mcap")) as writer:
        writer.write(new_header(first.experiment, "live", 5, first.header))
    Staged(Path("d/b.mcap"), game(), first.path).start().play().end()
    cli("export", "d", "--to", "t")
    assert left_out()["broken.mcap"] == "broken_resumption"
    assert column("t/sessions.csv", "files") == ["d/a.mcap; d/b.mcap"]

    with pytest.raises(InputError, match=r"resume d/b\.mcap instead"):
        Staged(Path("c.mcap"), game(), first.path)
    Path("elsewhere").mkdir()
    Staged(Path("elsewhere/c.mcap"), game(), Path(shutil.copy(first.path, "elsewhere"))).end()
    for words in (("d", "elsewhere"), ("d/b.mcap", "elsewhere/c.mcap")):
        assert "d/b.mcap and elsewhere/c.mcap both continue" in cli.refusal("analyze", *words)


@pytest.mark.parametrize("successor", ["board:spare", None], ids=["moved", "handed to an agent"])
def test_lost_board_flags_only_the_trial_in_which_it_held_the_seat(cli, successor):
    session = Staged(Path("s.mcap"), game(board_seats("hub", 0), agents=3, **TIMED)).start().play(6)
    session.write(Presence(session.at(5.5), "board:hub", False))
    session.apply(Pause("waiting")).play(9).move_seat(0, successor).apply(Play()).play()
    session.apply(Gap("board:hub", "all", session.at(5.5), session.now_ns, None, "disconnected"))
    session.apply(Gap("board:idle", "all", session.at(0), session.now_ns, None, "reboot")).end()
    trials = looprig.load("s.mcap").trials
    assert trials.gap.tolist() == trials.dropout.tolist() == [False, True, False, False, False]
    assert "Analyses use 4 of 5 recorded trials. Left out: 1 gap." in cli("analyze", "s.mcap").out
    assert cli("analyze", "s.mcap", "--keep", "gap", "--json").json["trials"] == 5


@pytest.mark.skipif(not SHARED_RECORDS.exists(), reason="the shared records are not here")
def test_records_of_the_first_release_are_mended_too():
    moved = looprig.load(SHARED_RECORDS / "seat-moved-after-dropout.mcap")
    assert moved.trials.gap.tolist() == [False, True, False, False, False]
    misnamed = looprig.load(SHARED_RECORDS / "stick-was-true.mcap")
    assert (misnamed.warnings, misnamed.trials.completed.all(), misnamed.gaps.empty) == (
        [],
        True,
        True,
    )


def test_press_before_the_onset_is_flagged_and_counted_and_not_averaged(cli):
    session = Staged(Path("s.mcap"), task_sets(trials=3))
    session.scheduler._players = []  # the test presses
    session.start()
    for onset_s, after_s in ((2, 0.45), (4, 0.01), (6, 0.25)):
        session.play(onset_s)
        key = session.scheduler.engine.stage.projector.presentation.key
        session.apply(SlideTurn(key, 0, 90, 0, 60, 0, 0, None, session.at(onset_s + 0.05)))
        session.play(onset_s + after_s)
        session.apply(Edge(0, "left_index", 1, session.experiment.stand_in.source, session.now_ns))
    trials = looprig.load(session.play().end()).trials
    assert trials.anticipated.tolist() == [False, True, False]
    assert trials.response_time_s.isna().tolist() == [False, True, False]
    facts = cli("analyze", "s.mcap", "--json").json
    assert facts["response_time_s"] == pytest.approx((0.4 + 0.2) / 2)
    assert facts["quality"][0]["trials_anticipated"] == 1


@pytest.mark.parametrize(
    ("rules", "reasons"),
    [
        ('trials = ["paused"]', ["", "paused", "skipped", "", "", ""]),
        ('keep = ["skipped"]', [""] * 6),
        ("within.trial = [1, 4]", ["out_of_range", "", "skipped", "", "", "out_of_range"]),
        ("least_trials = 6", [*["too_few_trials"] * 2, "skipped", *["too_few_trials"] * 3]),
        ("measures.missed = [0.5, 1]", [*["out_of_range"] * 2, "skipped", *["out_of_range"] * 3]),
    ],
)
def test_rules_that_were_stated_beforehand_are_applied(cli, rules, reasons):
    session = Staged(Path("s.mcap"), task_sets(trials=6, more=f"[exclusions]\n{rules}")).start()
    session.play(4.01).apply(Pause("test")).apply(Play()).play(6.01).apply(Skip()).play().end()
    cli("export", "s.mcap", "--to", "t")
    assert column("t/trials.csv", "excluded") == reasons


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("within.respones_time_s = [0, 1]", "did you mean 'response_time_s'"),
        ("measures.mised = [0, 1]", "did you mean 'missed'"),
        ("within.trial = [2, 1]", "lowest value first"),
        ('trials = ["slow"]', "exclusions.trials[0]: must be"),
        ('trials = ["gap"]\nkeep = ["gap"]', "also in exclusions.trials"),
    ],
)
def test_wrong_rule_is_refused_before_the_study(cli, rules, message):
    Path("e.toml").write_text(task_sets(more=f"[exclusions]\n{rules}"))
    assert message in cli.refusal("check", "e.toml")
    assert message in cli.refusal("run", "e.toml", "--out", "s.mcap", "--headless")


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        ("measures.mised = [0, 1]", "out_of_range"),
        ("within.trial = [90, 99]", "out_of_range"),
        ("least_trials = 99", "too_few_trials"),
    ],
)
def test_recorded_rule_can_be_set_aside(cli, rules, reason):
    played(Path("s.mcap"), task_sets(more=f"[exclusions]\n{rules}"))
    assert "--keep" in cli.refusal("analyze", "s.mcap")
    cohort = cli("analyze", "s.mcap", "--keep", reason, "--json").json["cohort"]
    assert cohort["sessions"][0]["trials_used"] == 12


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.slow
def test_trials_used_and_trials_excluded_add_up_to_those_recorded(cli, seed):
    chance, closing = (
        random.Random(seed),
        '[closing]\nconsent = "May we?"\n[session]\npractice_trials = 1',
    )
    Path("d").mkdir()
    for number in range(5):
        text = game(phones(f"A{number}", f"B{number}"), agents=3, more=closing, **TIMED)
        if number and chance.random() < 0.2:
            simulated(cli, f"d/{number}.mcap", text)
            continue
        session = Staged(Path(f"d/{number}.mcap"), text).start().play(chance.uniform(8, 14))
        if chance.random() < 0.5:
            lost_s = chance.uniform(0, 8)
            session.apply(
                Gap("phone:0", "all", session.at(lost_s), session.at(lost_s + 1), None, "taken")
            )
        if chance.random() < 0.5:
            session = Staged(Path(f"d/{number}-resumed.mcap"), text, session.end()).start()
        answers = chance.choices(["yes", "no", None], [6, 1, 1], k=2) if number else ["yes"] * 2
        session.play().consent(*answers).end()
    recorded = sum(
        row.table == "trials"
        for path in Path("d").iterdir()
        for entry in Record(path)
        for row in getattr(entry, "rows", ())
    )

    cli("export", "d", "--to", "t")
    used = column("t/trials.csv", "excluded").count("")
    assert used == sum(map(int, column("t/sessions.csv", "trials_used")))
    assert used + sum(map(int, column("t/exclusions.csv", "trials"))) == recorded
    facts = cli("analyze", "d", "--json").json
    assert sum(it["trials"] for it in facts.get("sessions", [facts])) == used
    assert [it["reason"] for it in facts["cohort"]["exclusions"]] == column(
        "t/exclusions.csv", "reason"
    )
