"""The maze on a virtual board, with a valve."""

import pytest

import looprig
from looprig.boards.link.identify import store_calibration
from tests.support.pages import command, picture, talk
from tests.support.processes import eventually

RIG = """task = "maze"
[settings]
maze = "#########\\n#ooooP.O#\\n#########"
ready_s = 0.2
games = {games}
[boards.rig]
port = "rig"
[reward]
board = "rig"
drop_ml = 0.02
cap_ml = {cap_ml}
width_ms = 10
[[seats]]
board = "rig"
{controls}
"""
SWEEPS = range(0, 120, 4)
STICK = [row for s in SWEEPS for row in ((s, "x", -1), (s + 2, "x", 1))]
FOUR_WAY = [
    row
    for s in SWEEPS
    for row in (
        (s, "button2", 1),
        (s + 1.9, "button2", 0),
        (s + 2, "button3", 1),
        (s + 3.9, "button3", 0),
    )
]


def pulses(lab):
    return len(lab.table("truth.csv").query("input == 'valve' and value == 1"))


@pytest.mark.parametrize(
    ("edges", "controls"),
    [(STICK, ""), (FOUR_WAY, "button = [0, 1, 2, 3]")],
    ids=["analog", "four-way"],
)
def test_valve_pulses_once_for_each_drop_and_the_game_replays(lab, edges, controls):
    lab.board("rig", [(s * 1.5, *rest) for s, *rest in edges], truth="truth.csv")
    assert (
        lab.session(RIG.format(games=1, cap_ml=10, controls=controls), "--headless").finish() == 0
    )
    lab.run("replay", "s.mcap", "--verify")
    s = looprig.load(lab.folder / "s.mcap")
    assert (
        s.trials.drops.sum()
        == pulses(lab)
        == (s.outputs.outcome == "fired").sum()
        == 4 * 2 + 4 + 20
    )
    assert s.outputs.ml.sum() == pytest.approx(0.64)


def test_cap_counts_drops_by_hand_and_survives_a_crash(lab):
    lab.board("rig", [(s * 1.5, *rest) for s, *rest in STICK], truth="truth.csv")
    text = RIG.format(games=9, cap_ml=0.6, controls="")
    first = lab.session(text, "--headless")
    picture(first, lambda it: it["status"] == "running")
    assert command(first, "flush") == "That cannot be done while the task runs."
    command(first, "reward")
    picture(first, lambda it: it["progress"]["Drops earned"] >= 4)
    command(first, "pause")
    given = picture(first, lambda it: it["status"] == "paused")["progress"]["Drops earned"] + 1
    command(first, "flush")
    eventually(lambda: pulses(lab) == given + 20)
    picture(first, lambda it: it["reward"] == f"{0.02 * given:.2f} of 0.6 ml")
    first.kill()
    first.wait()

    second = lab.session(text, "--headless", "--resume", "s.mcap", out="again.mcap")
    second.says("ended at its cap of reward")
    assert second.finish() == 0
    assert pulses(lab) - 20 == 30
    lab.session(text, "--headless", "--resume", "s.mcap", out="x.mcap").says("resumed already")


def test_drops_outlast_a_replug_and_ctrl_c_stops_them_after_the_end(lab):
    board = lab.board("rig", truth="before.csv")
    text = RIG.format(games=1, cap_ml=10, controls="").replace("ooooP.O", "###Po##")
    text = text.replace('[[seats]]\nboard = "rig"', '[[seats]]\nagent = "rule"')
    slow = text.replace("width_ms = 10", "width_ms = 500").replace("ready_s = 0.2", "ready_s = 2")
    session = lab.session(slow.replace("games = 1", "games = 2"), "--headless")
    eventually(lambda: len(lab.table("before.csv")))
    board.end()
    lab.board("rig", truth="truth.csv")
    picture(session, lambda it: it["status"] == "ended")
    assert session.interrupt() == 0
    left = int(session.says("were earned, and not given").split()[0])
    outcomes = looprig.load(lab.folder / "s.mcap").outputs.outcome
    assert left >= 10
    assert 43 <= left + (outcomes != "expired").sum() <= 44  # one may have been under way


def test_flush_stops_when_play_goes_on(lab):
    lab.board("rig", truth="truth.csv")
    session = lab.session(RIG.format(games=1, cap_ml=1, controls=""), "--headless")
    picture(session, lambda it: it["status"] == "running")
    orders = [{"command": it} for it in ("pause", "flush", "flush", "resume")]
    talk(session.console_url, orders, lambda it: it.get("played_s", 0) > 3)
    assert pulses(lab) <= 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("cap_ml = 1\n", "", "reward.cap_ml: is missing"),
        ("drop_ml = 0.02\n", "", "reward.drop_ml: is missing"),
        ("width_ms = 10\n", "", "its valve is not calibrated"),
        (
            "[[seats]]",
            '[[outputs]]\nboard = "rig"\noutput = "valve"\non = "drop"\n[[seats]]',
            "a valve needs a cap",
        ),
    ],
)
def test_valve_needs_a_volume_and_a_cap(lab, old, new, message):
    lab.board("rig")
    lab.write("e.toml", RIG.format(games=1, cap_ml=1, controls="").replace(old, new))
    lab.run("check", "e.toml", status=2).says(message)


@pytest.mark.parametrize(
    ("width", "drop_ml", "message"),
    [("width_ms = 400", 0.02, "calibrated at 50 ms"), ("", 0.0191, "calibrated at 0.02 ml")],
)
def test_drop_must_be_the_one_that_was_weighed(lab, width, drop_ml, message):
    lab.board("rig")
    weighed = {"width_us": 50_000, "ml": 0.02}
    store_calibration(str(lab.folder / "rig"), "valve", weighed)
    text = RIG.format(games=1, cap_ml=1, controls="").replace("width_ms = 10", width)
    lab.write("e.toml", text.replace("drop_ml = 0.02", f"drop_ml = {drop_ml}"))
    lab.run("check", "e.toml", status=2).says(message)
