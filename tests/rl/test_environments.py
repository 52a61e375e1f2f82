"""Tasks as environments, held to the libraries' own tests and to hand calculations."""

import math
import sys

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

import looprig
from looprig.experiment.paradigm import find_paradigm, installed_tasks
from tests.support.examples import EXAMPLES
from tests.support.experiments import KEY_SEAT, game
from tests.support.manual import follow


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "e.toml").write_text(text)
        return tmp_path / "e.toml"

    return save


@pytest.mark.filterwarnings("ignore:.*(Box|no method score)")
@pytest.mark.parametrize(
    "name",
    [
        *installed_tasks(),
        "grip",
        "pictures",
        "public_goods",
        "stop_signal",
        "tracking",
        "two_choice",
    ],
)
def test_libraries_accept_it(name, saved):
    is_task = name in installed_tasks()
    path = saved(find_paradigm(name).template) if is_task else EXAMPLES / name / f"{name}.toml"
    parallel_api_test(looprig.parallel_env(path), num_cycles=200)
    parallel_seed_test(lambda: looprig.parallel_env(path), num_cycles=100)
    check_env(looprig.gym_env(path), skip_render_check=True)


def test_press_moves_the_observed_cursor_and_earns_its_approach(saved):
    env = looprig.parallel_env(saved(game(countdown_s=0)))
    assert (env.action_space("seat_3"), env.step_s) == (Discrete(2), 0.13)

    def point(observation, name):
        return observation[[env.observation_names.index(f"{name}[{n}]") for n in (0, 1)]]

    before = env.reset(seed=1)[0]["seat_0"]
    seen, rewards, terminated, _, infos = env.step({"seat_3": 1, "seat_4": 0})
    old, new, target = (
        point(before, "cursor"),
        point(seen["seat_5"], "cursor"),
        point(before, "target"),
    )
    assert math.dist(old, new) == pytest.approx(40, abs=1e-3)
    approach = (math.dist(old, target) - math.dist(new, target)) / 840
    assert list(rewards.values()) == pytest.approx([approach] * 8, abs=1e-5)
    assert (any(terminated.values()), infos["seat_0"]["time_s"]) == (False, 0.13)


def test_episode_beside_the_stand_in_is_an_ordinary_record(saved, cli, tmp_path):
    env = looprig.gym_env(saved(game(KEY_SEAT, agents=7)), seat=2)
    env.reset(seed=4, options={"record": tmp_path / "s.mcap"})
    steps, total, is_over = 0, 0, False
    while not is_over:
        _, reward, is_over, is_cut_short, _ = env.step(steps % 2)
        steps, total = steps + 1, total + reward
    s = looprig.load(tmp_path / "s.mcap")
    assert (is_cut_short, s.trials.reached.tolist()) == (False, [True] * 4)
    assert 4 * 820 / 840 <= total <= 4
    own = s.inputs.query("seat == 2")
    assert own.time_s.tolist() == pytest.approx(0.13 * np.arange(1, steps, 2))
    sources = dict(zip(s.seats.seat, s.seats.source, strict=True))
    assert (sources[0], sources[2]) == ("agent:thompson", "agent:learner")
    cli("replay", "s.mcap", "--verify")
    cli("export", "s.mcap", "--to", "tables")


def test_time_limit_truncates_and_a_reset_finishes_the_record(saved, tmp_path):
    env = looprig.gym_env(saved(game(more="[session]\nlimit_s = 1")), step_s=0.25)
    env.reset(options={"record": tmp_path / "left.mcap"})
    env.step(1)
    env.reset()
    assert [env.step(0)[2:4] for _ in range(4)] == [(False, False)] * 3 + [(False, True)]
    assert looprig.load(tmp_path / "left.mcap").warnings == []
    with pytest.raises(looprig.InputError, match=r"call reset\(\)"):
        env.step(0)


def test_task_without_a_score_says_that_it_rewards_nothing():
    with pytest.warns(UserWarning, match="every reward is 0"):
        looprig.gym_env(EXAMPLES / "pictures" / "pictures.toml")


@pytest.mark.parametrize(
    ("use", "told"),
    [
        (lambda path: looprig.gym_env(path, seat=8), "has the seats 0 to 7"),
        (lambda path: looprig.parallel_env(path, [1, 1]), "name each once"),
        (lambda path: looprig.gym_env(path, step_s=130_000), "step_s is from"),
        (lambda path: looprig.gym_env(path).reset(seed=-1), "a seed is a whole number"),
        (lambda path: [(env := looprig.gym_env(path)).reset(), env.step(2)], "2 is no action"),
        (lambda path: [(env := looprig.parallel_env(path)).reset(), env.step({0: 1})], "seat_0"),
    ],
)
def test_misuse_is_named(saved, use, told):
    with pytest.raises(looprig.InputError, match=told):
        use(saved(game()))


def test_without_the_extra_it_says_what_to_install(saved, monkeypatch):
    monkeypatch.delitem(sys.modules, "looprig.rl.environments", raising=False)
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(looprig.InputError, match=r"looprig\[rl\]"):
        looprig.gym_env(saved(game()))


def test_benchmark_counts_both(cli):
    figures = cli("bench", "environment", "--rounds", 1, "--json").json["figures"]
    assert set(figures) == {"actions_per_s", "rps_v2_actions_per_s"}
    assert min(figures.values()) > 0


@pytest.mark.slow
def test_manual(lab):
    follow(lab, "models.md")
    assert looprig.load(lab.folder / "episode.mcap").trials.reached.tolist() == [True] * 3
