"""Trained policies in seats."""

import hashlib

import numpy as np
import onnxruntime
import pytest

import looprig
from tests.support.experiments import game
from tests.support.policies import write_policy, write_restless

SEAT = '[[seats]]\nagent = "policy"\nparameters = { file = "p.onnx" }\n'
LIMIT = "[session]\nlimit_s = 30"
CASES = {
    "neurongame": game(SEAT, agents=7, more=LIMIT),
    "tasksets": f'task = "tasksets"\nseed = 7\n{LIMIT}\n{SEAT}',
    "maze": f'task = "maze"\nseed = 7\n{LIMIT}\n{SEAT}',
}


@pytest.mark.parametrize("task", CASES)
def test_seated_policy_does_exactly_what_it_does_in_the_environment(task, cli, tmp_path):
    (path := tmp_path / "e.toml").write_text(CASES[task])
    (policy := tmp_path / "p.onnx").touch()
    env = looprig.gym_env(path)
    count = env.action_space.n
    network = onnxruntime.InferenceSession(
        write_restless(policy, *env.observation_space.shape, count)
    )
    env = looprig.gym_env(path)
    seen, _ = env.reset(seed=7, options={"record": "trained.mcap"})
    last = mood = np.zeros((1, count), np.float32)
    ends = [False]
    while not any(ends):
        values, mood = network.run(None, {"seen": seen[None], "last_action": last, "mood": mood})
        last = np.eye(count, dtype=np.float32)[[values.argmax()]]
        seen, _, *ends, _ = env.step(values.argmax())

    cli("simulate", "e.toml", "--out", "seated.mcap", status=None)
    trained, seated = (looprig.load(f"{name}.mcap") for name in ("trained", "seated"))
    name, columns = (
        ("samples", ["x_counts", "y_counts"]) if task == "maze" else ("inputs", ["input"])
    )
    first, second = (it.tables[name][["time_s", "seat", *columns]] for it in (trained, seated))
    assert (first.seat == 0).sum() > 20
    assert first.equals(second)
    (file,) = seated.tables["task_files"].itertuples()
    assert (file.name, file.sha256) == ("p.onnx", hashlib.sha256(policy.read_bytes()).hexdigest())
    policy.unlink()
    cli("replay", "seated.mcap", "--verify")


@pytest.mark.parametrize(("greedy", "share"), [("false", 0.75), ("true", 1)])
def test_action_is_drawn_from_logits_unless_it_is_greedy(cli, tmp_path, greedy, share):
    graph = "(float[14] seen) => (float[2] logits) { logits = Identity(odds) }"
    write_policy(tmp_path / "p.onnx", graph, odds=np.log([1.0, 3.0]))
    seats = SEAT.replace(" }", f", greedy = {greedy}, step_s = 0.01 }}")
    (tmp_path / "e.toml").write_text(game(seats, agents=7, more=LIMIT, step_px=0.1))
    cli("simulate", "e.toml", "--out", "s.mcap", status=None)
    assert (looprig.load("s.mcap").inputs.seat == 0).sum() / 3000 == pytest.approx(share, abs=0.025)


@pytest.mark.parametrize("command", [("check",), ("run", "--out", "s.mcap", "--headless")])
@pytest.mark.parametrize(
    ("write", "told"),
    [
        (lambda path: None, "p.onnx"),
        (lambda path: path.write_bytes(b"PK\3\4"), "export it as one ONNX file"),
        (lambda path: write_restless(path, 5, 2), "trained on another task"),
        (lambda path: write_restless(path, 14, 3), "no action of Discrete(2)"),
    ],
)
def test_policy_that_does_not_fit_is_refused_before_the_session(
    cli, tmp_path, command, write, told
):
    (tmp_path / "e.toml").write_text(CASES["neurongame"])
    write(tmp_path / "p.onnx")
    assert told in cli.refusal(command[0], "e.toml", *command[1:])
    assert not (tmp_path / "s.mcap").exists()
