"""No damaged chunk and no bad entry stops a command, and each names the gap."""

import json
import re
import shutil
from pathlib import Path

import pytest

import looprig
from looprig.engine.inputs import Pause, Play
from looprig.record.format.reader import Record
from looprig.session.facts import Presence
from tests.support.commands import column
from tests.support.experiments import game, phones, task_sets
from tests.support.records import chunk_ends, rewrite
from tests.support.staged import Staged, played

ROTATION = """task = "rotation"
seed = 1
settings.schedule = [{ rotation = 0, trials = 3 }, { rotation = 30, trials = 4 }]
seats = [{ mouse = true }]"""
MAZE = """task = "maze"
seed = 2
settings = { rounds = 4, round_limit_s = 4 }
seats = [{ phone = true }]"""
TASKS = {
    "neurongame": (game(phones("A", "B"), agents=6), ("--model", "perceptron", "--seat", 0)),
    "rotation": (ROTATION, ("--model", "one-state")),
    "tasksets": (task_sets(), ("--model", "rl", "--seeds", 1, "--generations", 2)),
    "maze": (MAZE, ("--model", "static")),
}
CHUNKS = 10


def damaged(source, end):
    data = bytearray(source.read_bytes())
    data[end - 5] ^= 255
    Path("damaged.mcap").write_bytes(data)
    return "damaged.mcap"


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.slow
def test_each_chunk_damaged_in_turn_is_a_named_gap_in_every_command(cli, task):
    text, fit_options = TASKS[task]
    steps = len(list(Record(played(Path("count.mcap"), text))))
    source = played(Path("s.mcap"), text, chunk_steps=steps // CHUNKS)
    whole, analysed = looprig.load(source), 0
    for end in list(chunk_ends(source.read_bytes()))[2:]:  # the header stands in both of the first
        file = damaged(source, end)
        commands = [
            ("replay", file),
            ("recover", file, "--out", "out/r.mcap"),
            ("export", "out/r.mcap", "--to", "out/again"),
            ("export", file, "--to", "out/csv"),
            ("export", file, "--to", "out/bids", "--format", "bids"),
            *(
                [("redact", file, "--seat", 0, "--out", "out/x.mcap")]
                if task == "neurongame"
                else []
            ),
        ]
        Path("out").mkdir()
        for command in commands:
            assert "leaves a gap" in cli(*command).err
        assert "damaged" in column("out/csv/gaps.csv", "cause")
        used = column("out/csv/trials.csv", "excluded").count("")
        for command in (("analyze", file), ("fit", file, *fit_options)):
            assert "leaves a gap" in cli(*command, status=0 if used else 2).err
        analysed += bool(used)
        shutil.rmtree("out")

        trials, own = looprig.load(file).trials, whole.declarations["trials"].own_names
        intact = trials[~trials.gap].set_index("attempt")[own].astype(object)
        assert (
            intact.values.tolist()
            == whole.trials.loc[intact.index, own].astype(object).values.tolist()
        )
    assert analysed >= CHUNKS - 2


def test_header_survives_the_loss_of_either_of_its_chunks(cli):
    source = played(Path("s.mcap"), game())
    for end in list(chunk_ends(source.read_bytes()))[:2]:
        assert "no entry was lost" in cli("replay", damaged(source, end), "--verify").err


def test_outcome_is_kept_when_its_plan_is_lost(cli):
    source = played(Path("s.mcap"), task_sets(), chunk_steps=1)
    sessions = (
        looprig.load(damaged(source, end)).trials for end in chunk_ends(source.read_bytes())
    )
    trials = next(it for it in sessions if it.digit.isna().any())
    (orphan,) = trials[trials.digit.isna()].itertuples()
    assert (orphan.gap, orphan.button) == (True, looprig.load(source).trials.button[orphan.attempt])


@pytest.mark.slow
def test_pause_and_absence_whose_ends_are_lost_do_not_flag_all_that_follows(cli):
    session = Staged(Path("s.mcap"), task_sets(), chunk_steps=1).start().play(3.9)
    session.write(Presence(session.now_ns, "keyboard", False))
    session.apply(Pause("waiting")).play(5)
    session.write(Presence(session.now_ns, "keyboard", True))
    source = session.apply(Play()).play().end()
    for end in chunk_ends(source.read_bytes()):
        trials = looprig.load(damaged(source, end)).trials
        assert (trials.paused | trials.dropout).sum() <= 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda step: step["input"].update(seat="left"),
        lambda step: step.update(kind="unheard of"),
        lambda step: step["rows"][0].update(table="other"),
        lambda step: step["rows"][0]["values"].clear(),
        lambda step: step["rows"][0].update(offsets_ns=[0]),
    ],
    ids=["input", "kind", "table", "values", "series"],
)
@pytest.mark.slow
def test_bad_entry_costs_only_its_own_trial(cli, spoil):
    steps = []

    def change(entry):
        if '"presses"' in json.dumps(entry.get("rows")) and not steps:
            steps.append(spoil(entry))
        return entry

    rewrite(played(Path("s.mcap"), game()), Path("bad.mcap"), change)
    assert re.search("entry.* is a gap", cli("export", "bad.mcap", "--to", "t").err)
    assert column("t/trials.csv", "excluded") == ["damaged", "", "", ""]
    cli("analyze", "bad.mcap"), cli("recover", "bad.mcap", "--out", "r.mcap")
    cli("replay", "bad.mcap", "--verify", status=1)
    cli("replay", "bad.mcap")


def test_names_and_times_that_format_1_stored_unchecked_are_read(cli):
    def unchecked(entry):
        if entry["kind"] == "step" and entry["input"]["kind"] == "samples":
            entry["input"]["control"] = True
        for row in entry.get("rows", ()):
            row["at_ns"] += 0.25
        return entry

    source = played(Path("s.mcap"), ROTATION)
    whole, old = looprig.load(source), looprig.load(rewrite(source, Path("old.mcap"), unchecked))
    assert old.trials.equals(whole.trials)
    assert (len(old.samples), set(old.samples.input)) == (len(whole.samples), {"True"})
