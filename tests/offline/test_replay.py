import pytest

from looprig.offline.replay import replay
from looprig.offline.simulate import simulate
from looprig.record.format.reader import Record
from tests.support.experiments import experiment, game
from tests.support.records import change_one, moved_the_cursor, rewrite


@pytest.fixture
def replay_changed(tmp_path):
    simulate(experiment(game()), tmp_path / "s.mcap")
    return lambda change: replay(Record(rewrite(tmp_path / "s.mcap", tmp_path / "r.mcap", change)))


def test_copy_made_by_another_tool_is_identical(replay_changed):
    result = replay_changed(lambda entry: entry)
    assert (result.difference, result.state["phase"]) == (None, "finished")
    assert not result.rules_have_changed


def test_changed_press_is_found_at_its_step(replay_changed):
    difference = replay_changed(change_one(moved_the_cursor, value=0)).difference
    assert "rows: the record has 1 and the replay 0" in difference


def test_changed_input_is_found_even_if_it_changes_no_state(replay_changed):
    assert "hash" in replay_changed(change_one(moved_the_cursor, error_ns=1)).difference


@pytest.mark.parametrize(("error", "named"), [(1e-10, "hash"), (1e-8, "rows.0.values.x")])
def test_floats_may_differ_by_1e_9(replay_changed, error, named):
    def nudge(entry):
        if entry["kind"] == "step" and moved_the_cursor(entry):
            entry["rows"][0]["values"]["x"] += error
        return entry

    assert named in replay_changed(nudge).difference


def test_changed_rules_are_told(replay_changed):
    def age(entry):
        return entry | {"rules_sha256": "0"} if entry["kind"] == "header" else entry

    assert replay_changed(age).rules_have_changed
