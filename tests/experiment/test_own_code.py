"""A user's own task is checked when it is loaded and tried by `check`, and stays its own."""

import json
from pathlib import Path

import pytest

import looprig
from looprig.experiment.experiment import Experiment
from looprig.offline.simulate import simulate
from tests.support.commands import rows
from tests.support.manual import saved_as

SOURCE = saved_as("own-code.md", "reaction.py")
BY_AGENT = 'task = "reaction:Reaction"\nseats = [{ agent = "reaction:Quick" }]\n'
BY_KEY = 'task = "reaction:Reaction"\nseats = [{ key = "Space" }]\n'


def write(old="", new="", text=BY_AGENT, folder="."):
    assert old in SOURCE
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "reaction.py").write_text(SOURCE.replace(old, new, 1))
    Path(folder, "e.toml").write_text(text)
    return Path(folder, "e.toml")


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ("stick = True", 'stick is True; write it like stick = "stick"'),
        ('buttons = "press"', "buttons is 'press'"),
        ("buttons = (1, 2)", "buttons is (1, 2)"),
        ('buttons = ("a", "a")', "each name once"),
        ("events = (None,)", "events is (None,)"),
        ("seat_counts = 1", "seat_counts is 1"),
        ("instructions = None", "instructions is None"),
        ("settings_type = dict", "settings_type is"),
        ("is_four_way = True", "needs a stick"),
        ('varying_settings = ("trails",)', "did you mean 'trials'"),
        ('tables = {"trials": Trial(1, 2), "outcomes": Outcome}', "a dataclass each"),
        ('tables = {"trials": Trial, "outcomes": Outcome, 3: Trial}', "with a name"),
    ],
)
def test_wrong_declaration_is_refused_before_the_session(cli, declaration, message):
    write("    def __init__", f"    {declaration}\n    def __init__")
    assert message in cli.refusal("simulate", "e.toml", "--out", "s.mcap")
    assert not Path("s.mcap").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Outcome(answered)", "Outcome(1j)", "outcomes.answered: a complex cannot be recorded"),
        ("Outcome(answered)", "Outcome('\\udc80')", "not valid Unicode"),
        ("self.stage.deadline(", "self.stage.mark(5) or self.stage.deadline(", "not 5"),
        ("self.stage.end_trial(Outcome(answered))", "self.light(1)", "begin_trial was called"),
        ('"gold"', "1 / 0", "ZeroDivisionError"),
        ("looprig.Scene(1000, 1000, (light,))", "[light]", "scene() must give a looprig.Scene"),
        ("State(self.is_lit)", "self.is_lit", "state() must give a dataclass"),
    ],
)  # fmt: skip
def test_check_finds_what_goes_wrong_in_a_trial_also_with_a_silent_seat(cli, old, new, message):
    write(old, new, BY_KEY)
    assert message in cli.refusal("check", "e.toml")
    assert sorted(it.name for it in Path().glob("*.*")) == ["e.toml", "reaction.py"]


def test_check_stops_without_error_if_the_trial_waits_for_a_silent_seat(cli):
    write(
        "self.stage.deadline(1.0, lambda: self.end(answered=False))",
        "self.stage.every(5, int)",
        BY_KEY,
    )
    assert "No simulated trial ended within 60 s" in cli("check", "e.toml").out


def test_check_warns_of_a_task_that_would_not_replay(cli):
    write('self.stage.random("waits")', '__import__("random")')
    assert "a replay differs" in cli("check", "e.toml").err


def test_what_can_be_read_back_is_not_refused(cli):
    changes = {
        "Trial(self.done, wait_s)": "Trial(self.done + 0.5, 1)",
        "self.stage.after(wait_s,": "self.stage.at(self.stage.now_ns + wait_s * 1e9,",
        "trials: int = 5": "trials: int = 2\n    sizes: tuple[int, ...] = (1, 2)",
    }
    write()
    text = SOURCE
    for old, new in changes.items():
        text = text.replace(old, new)
    Path("reaction.py").write_text(text)
    cli("check", "e.toml"), cli("simulate", "e.toml", "--out", "s.mcap")
    cli("replay", "s.mcap", "--verify", "--task", "reaction:Reaction")
    assert looprig.load("s.mcap").trials[["trial", "wait_s"]].values.tolist() == [
        [0.5, 1],
        [1.5, 1],
    ]


def test_fault_in_the_last_step_is_named_and_all_before_it_is_kept(cli):
    write("return self.stage.finish()", "return self.stage.emit('trials', Trial(object(), 0))")
    assert "trials.trial: a object cannot be recorded" in cli.refusal(
        "simulate", "e.toml", "--out", "s.mcap"
    )
    session = looprig.load("s.mcap")
    assert (session.trials.completed.tolist(), session.warnings) == ([True] * 5, [])
    cli("replay", "s.mcap", "--verify", "--task", "reaction:Reaction")


def test_row_keeps_the_value_that_a_list_had_when_it_was_emitted(cli):
    write(
        "self.stage.begin_trial(Trial(self.done, wait_s))",
        "self.stage.begin_trial(Trial(it := [1], 0)), it.append(2)",
    )
    cli("simulate", "e.toml", "--out", "s.mcap")
    assert looprig.load("s.mcap").trials.trial.tolist() == [[1]] * 5


def test_description_of_a_column_reaches_the_dictionary(cli):
    cli("simulate", write(), "--out", "s.mcap"), cli("export", "s.mcap", "--to", "t")
    described = {(it["table"], it["column"]): it for it in rows("t/dictionary.csv")}
    wait = described["trials", "wait_s"]
    assert (wait["type"], wait["unit"], wait["meaning"]) == (
        "number",
        "s",
        "The wait for the light",
    )
    for path in Path("t").glob("*.csv"):
        names = path.read_text("utf-8-sig").splitlines()[0].split(",")
        assert all(described[path.stem, name]["meaning"] for name in names)


def test_two_experiments_with_modules_of_one_name_each_get_their_own(cli):
    lazy = "from parts.numbers import FIRST\n        self.stage.begin_trial(Trial(FIRST, wait_s))"
    experiments = {}
    for first in (1, 2):
        file = write("self.stage.begin_trial(Trial(self.done, wait_s))", lazy, folder=f"lab{first}")
        (file.parent / "parts").mkdir()
        (file.parent / "parts/numbers.py").write_text("from base import FIRST")
        (file.parent / "base.py").write_text(f"FIRST = {first}")
        (file.parent / "unrelated.py").write_text("SECRET = 1")
        experiments[first] = Experiment.read(file)
    for number, first in enumerate((1, 2, 1)):
        simulate(experiments[first], Path(f"{number}.mcap"))
        assert set(looprig.load(f"{number}.mcap").trials.trial) == {first}
    one, two = (looprig.load(f"{number}.mcap").header for number in (0, 1))
    assert one.rules_sha256 != two.rules_sha256
    assert (sorted(two.sources), two.sources["base.py"]) == (
        ["base.py", "parts/numbers.py", "reaction.py"],
        "FIRST = 2",
    )
    assert "code.base.py" in cli.refusal("analyze", "0.mcap", "1.mcap")


def test_own_task_declares_which_settings_may_vary(cli):
    for trials in (2, 3):
        text = BY_AGENT + f"settings.trials = {trials}"
        write("    def __init__", '    varying_settings = ("trials",)\n    def __init__', text)
        cli("simulate", "e.toml", "--out", f"{trials}.mcap")
    facts = json.loads(cli("analyze", ".", "--json").out)
    assert [it["settings.trials"] for it in facts["cohort"]["sessions"]] == [2, 3]
