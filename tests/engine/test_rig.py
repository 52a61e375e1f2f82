"""A task's signals, channels, outputs and reflexes, without any board."""

import tomllib
from pathlib import Path

import pytest

import looprig
from looprig import InputError, Reflex, to_ns
from looprig.boards.rig import check_fit
from looprig.engine.inputs import Pause, Play, Readings, Reflexed, Signal, Stop
from looprig.engine.rig import Drive
from looprig.experiment.experiment import Experiment
from looprig.offline.checks.foresight import foresee
from looprig.wire.description import Description
from tests.support.examples import EXAMPLES, copied
from tests.support.experiments import ByHand
from tests.support.rehearsal import Rehearsal
from tests.support.slides import scripted

NAMES = {"signals": ("beam",), "channels": ("force",), "outputs": ("light", "water", "eeg")}
BOX = '[boards.box]\nport = "box"\n'
VERSION_1 = {
    "id": "a",
    "firmware": "other 1",
    "debounce_us": 0,
    "capture": "polling",
    "stamp_error_us": 9,
}
VERSION_1 |= {
    "inputs": ["beam"],
    "outputs": [{"name": name, "longest_us": 10**5, "duty": 0.5} for name in NAMES["outputs"]],
}


def rigged(script=lambda self: None, more="", **methods):
    def hear(self, what):
        self.ended_ns.append(what)

    return scripted(
        more=more, script=script, **NAMES | {"on_signal": hear, "on_samples": hear} | methods
    )


def drives(player):
    return [
        (it.action, it.output, it.at_ns / 1e9, it.value)
        for step in player.steps
        for it in step.drives
    ]


def beam(seconds, value=1, source="board:box"):
    return Signal("pin", value, source, to_ns(seconds), name="beam")


def test_signals_and_samples_reach_the_task_with_their_own_times_but_only_from_play():
    player = ByHand(rigged())
    player.at(0.9, beam(0.1))
    player.at(0.9, Readings("adc", "force", "N", -1, 0.5, 1000, (2, 4), "board:box", to_ns(0.8)))
    player.at(0.9, Signal("spare", 1, "board:box", to_ns(0.9)))
    player.at(0.95, Pause(""))
    player.at(5, Play())
    assert player.at(5.01, beam(4)).late
    signal, samples = player.task.ended_ns
    assert (signal.name, signal.value, signal.time_ns) == ("beam", 1, to_ns(0.1))
    assert (samples.times_ns, samples.values) == ([to_ns(0.8), to_ns(0.801)], [0, 1])


def test_timed_output_is_asked_for_shortly_before_and_the_end_leaves_nothing_on():
    def script(self):
        self.stage.set("light", 0.5)
        self.stage.code("eeg", 7, at_ns=to_ns(2))
        self.stage.pulse("eeg", at_ns=to_ns(4.5))  # after its trial

    player = ByHand(rigged(script))
    assert [len(player.at(seconds).drives) for seconds in (1.96, 1.98, 4.9)] == [1, 1, 1]
    player.at(4.9, Stop(""))
    assert drives(player) == [
        ("set", "light", 1, 0.5),
        ("code", "eeg", 2, 7),
        ("pulse", "eeg", 4.5, 1),
        ("set", "light", 4.9, 0),
    ]


def test_reflex_is_the_boards_to_do_and_ends_with_its_trial():
    def script(self):
        self.stage.arm(Reflex("beam", "water", times=2), then=lambda: self.ended_ns.append("then"))

    player = ByHand(rigged(script, on_signal=lambda self, signal: None))
    player.at(2, beam(2))
    player.at(2, Reflexed(0))
    player.at(4.1, Reflexed(0))
    assert player.task.ended_ns == ["then"]
    assert drives(player) == [("arm", "water", 1, 1), ("disarm", "water", 4, 1)]


def test_without_a_board_the_engine_does_a_reflex_and_its_delay_outlasts_the_trial():
    player = ByHand(
        rigged(lambda self: self.stage.arm(Reflex("beam", "water", delay_s=0.5, times=None)))
    )
    for seconds, value in ((1.2, 1), (1.3, 0), (1.4, 1), (3.9, 1)):
        player.at(seconds, beam(seconds, value, "script"))
    player.at(4.9)
    assert [at_s for action, _, at_s, _ in drives(player) if action == "pulse"] == [1.7, 4.4]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda stage: stage.set("ligth", True), "did you mean 'light'"),
        (lambda stage: stage.set("light", 50), "a share from 0 to 1"),
        (lambda stage: stage.pulse("light", 50), "to 5 seconds"),
        (lambda stage: stage.code("eeg", 256), "from 1 to 255"),
        (lambda stage: stage.reward("water", 0.02), "0 to 100 drops"),
        (lambda stage: stage.arm(Reflex("light", "beam")), "not one of the task's signals"),
        (lambda stage: Reflex("beam", "light", times=0), "1 to 10000, or None"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(ValueError, match=message):
        misuse(rigged().engine().stage)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda stage: stage.pulse("light"), None),
        (lambda stage: stage.set("light", True), "light needs levels"),
        (lambda stage: stage.code("eeg", 3), "eeg needs codes"),
        (lambda stage: stage.pulse("eeg", at_ns=stage.now_ns + 10**8), "eeg needs timed outputs"),
        (lambda stage: stage.arm(Reflex("beam", "light")), "light needs reflexes"),
        (lambda stage: stage.reward("water"), "its drops have no volume"),
    ],
)
def test_version_1_controller_is_refused_only_what_it_lacks(use, message):
    experiment = rigged(lambda self: use(self.stage), BOX + "[wiring]\nforce = false")
    asked = experiment, "box", Description(**VERSION_1), foresee(experiment).drives
    if message is None:
        assert (check_fit(*asked), asked[-1]) == (None, [Drive("pulse", "light", 0)])
        return
    with pytest.raises(InputError, match=message):
        check_fit(*asked)


def test_channel_that_the_board_lacks_is_named():
    with pytest.raises(InputError, match=r"wiring\.force: the board has no channel 'force'"):
        check_fit(rigged(more=BOX), "box", Description(**VERSION_1), [])


@pytest.mark.parametrize(
    ("wiring", "message"),
    [
        ('beem = "box.a"', "no such signal, channel or output; did you mean 'beam'"),
        ('beam = "poke"', "write BOARD.NAME"),
        ('beam = "bx.poke"', "did you mean 'box'"),
        ('light = "box.eeg"', "box.eeg is light already"),
        ('beam = { to = "box.a", width_ms = 3 }', "only for outputs"),
    ],
)
def test_wrong_wiring_is_named(wiring, message):
    with pytest.raises(InputError, match=message):
        rigged(more=f"{BOX}[wiring]\n{wiring}")


def test_session_waits_for_the_scanners_trigger_and_counts_time_from_its_stamp():
    document = tomllib.loads(f'task = "rotation"\n{BOX}[[seats]]\nmouse = true')
    document["session"] = {"start_on": "trigger", "start_at_edge": 2}
    session = Rehearsal(Experiment.from_document(document, "e.toml")).arrive()

    def trigger():
        edge = Signal(
            "trigger", 1, "board:box", session.wait(2).now_ns - to_ns(0.003), name="trigger"
        )
        session.conductor.apply(session.now_ns, edge)
        return session.phase

    assert trigger() == "lobby"
    session.give("start")
    assert [trigger(), trigger()] == ["lobby", "play"]
    assert session.engine.stage.host_offset_ns == session.now_ns - to_ns(0.003)


def test_scripted_animal_plays_the_two_choice_task_in_simulation(cli):
    path = copied("two_choice", Path())
    cli("simulate", path, "--script", "animal.csv", "--out", "s.mcap", "--seed", 1)
    cli("replay", "s.mcap", "--verify", "--task", "two_choice:TwoChoice")
    session = looprig.load("s.mcap")
    trials, drops = session.trials, session.outputs.query("event == 'reflex' and action == 'pulse'")
    assert trials.chosen.tolist() == ["left", "right", "right"] * 2
    assert (set(trials.licks), set(trials.wheel_deg)) == ({2}, {45})
    right = trials[trials.side == trials.chosen]
    assert drops.time_s.tolist() == (right.start_s + 0.5).tolist()
    assert (set(drops.ml), set(session.outputs.outcome)) == ({0.005}, {"simulated"})


def test_agent_supplies_the_force_and_the_export_has_the_code_book(cli):
    path = copied("grip", Path(), '{ board = "box" }', "settings = { trials = 3 }")
    looprig.check_contract(path)
    cli("simulate", path, "--out", "s.mcap")
    session = looprig.load("s.mcap")
    peaks = [100 + round(newtons) for newtons in session.trials.peak_n]
    assert session.outputs.value.tolist() == [code for peak in peaks for code in (1, 2, peak)]
    assert session.code_book.code.tolist() == [1, 2, *sorted(set(peaks))]
    assert session.code_book.event.tolist()[:2] == ["trial_start", "go"]
    assert session.channel_samples.value.max() < 50


@pytest.mark.parametrize("name", ["two_choice", "grip"])
def test_example_is_under_100_lines(name):
    assert len((EXAMPLES / name / f"{name}.py").read_text().splitlines()) < 100
