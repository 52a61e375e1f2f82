import math
from collections import Counter

import pytest

from looprig.core.random import Random
from looprig.engine.inputs import Edge, Pause, Play
from looprig.engine.stage import to_ns
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.offline.rehearse import rehearse
from looprig.tasks.maze.actors import Ghost, Player
from looprig.tasks.maze.items import Items, scatter
from looprig.tasks.maze.layout import DOWN, LEFT, RIGHT, UP, maze_of, maze_text
from looprig.tasks.maze.round import Round
from looprig.tasks.maze.training import Training
from tests.support.experiments import ByHand, alone

PAPER = maze_of(maze_text("paper", None))
FAR_PELLET = ((27, 5),)


def placed(player=None, blinky=None, clyde=None, energizers=(), conduct="chase", **items):
    """A round in the paper's maze, with only the ghosts that are given a tile and a heading."""
    it = Round(PAPER, Items(FAR_PELLET, energizers, **items), conduct, Random(1, "test"))
    it.player = Player(PAPER, player or PAPER.start)
    for number, ghost in enumerate((blinky, clyde)):
        it.ghosts[number] = ghost and Ghost(PAPER, ghost[0], number == 1, conduct)
        if ghost:
            it.ghosts[number].heading = ghost[1]
    return it


def run(it, frames, wish=None):
    return [eaten for _ in range(frames) for eaten in it.advance(wish)]


def test_player_takes_a_step_per_tile_keeps_his_heading_and_stops_at_a_wall():
    it = placed()
    run(it, 25, UP)
    assert it.player.place == (14, 27)
    run(it, 25, LEFT), run(it, 25), run(it, 25, UP)
    assert it.player.place == (11, 27)
    run(it, 250)
    assert it.player.place == (7, 27)


def test_player_reverses_at_once_and_turns_only_in_the_middle_of_a_tile():
    it = placed((11, 27))
    run(it, 10, LEFT), run(it, 10, RIGHT)
    assert it.player.place == (11, 27)
    run(it, 20, LEFT), run(it, 30, DOWN)
    assert it.player.place == (10, 28)


def test_tunnel_wraps_and_the_door_is_shut_to_the_player():
    it = placed((2, 18))
    run(it, 75, LEFT)
    assert it.player.place == (27, 18)
    assert not PAPER.is_open((14, 15), DOWN)
    assert (PAPER.distance((1, 18), (28, 18)), PAPER.distance((14, 15), (14, 19))) == (1, 4)
    assert sorted(x for x, _ in PAPER.tunnel) == [*range(1, 7), *range(23, 29)]


def test_ghosts_leave_home_at_steps_6_and_9():
    it = Round(PAPER, Items(FAR_PELLET, ()), "chase", Random(1, "test"))
    assert [ghost.place for ghost in it.ghosts] == [(14, 18), (15, 19)]
    run(it, 6 * 25)
    assert it.ghosts[0].place == (14, 15)
    run(it, 3 * 25)
    assert it.ghosts[1].place == (14, 15)


@pytest.mark.parametrize(
    ("start", "mood", "frames"),
    [((3, 33), "", 25), ((3, 33), "is_scared", 75), ((3, 33), "is_dead", 25), ((3, 18), "", 50)],
    ids=["normal", "scared", "dead", "in the tunnel"],
)
def test_ghosts_speeds(start, mood, frames):
    it = placed(blinky=(start, RIGHT))
    it.scared = 500
    setattr(it.ghosts[0], mood or "unchanged", True)
    run(it, frames)
    assert math.dist(it.ghosts[0].place, start) == 1


@pytest.mark.parametrize(
    ("player", "who", "heading", "turn"),
    [
        ((7, 30), "blinky", RIGHT, DOWN),
        ((2, 9), "blinky", RIGHT, UP),  # not back; and up wins the tie with down
        ((27, 9), "clyde", RIGHT, RIGHT),
        ((15, 9), "clyde", RIGHT, RIGHT),  # exactly 8 away
        ((14, 9), "clyde", RIGHT, DOWN),  # to his corner
    ],
)
def test_ghost_takes_the_way_nearest_its_target(player, who, heading, turn):
    it = placed(player, **{who: ((7, 9), heading)})
    run(it, 1)
    assert next(filter(None, it.ghosts)).heading == turn


def test_energizer_turns_ghosts_round_and_scares_them_for_840_frames_the_last_140_flashing():
    it = placed(blinky=((3, 5), RIGHT), energizers=((13, 27),))
    assert run(it, 13, LEFT) == [("energizer", 4)]
    assert it.ghosts[0].heading == LEFT
    modes = Counter()
    for _ in range(850):
        modes[it.mode_of(it.ghosts[0])] += 1
        run(it, 1)
    assert modes == {"scared": 700, "flashing": 140, "chase": 10}


def test_eaten_ghost_stalls_the_player_goes_home_and_comes_back_unscared():
    it = placed(blinky=((11, 27), RIGHT), energizers=((13, 27),))
    eaten, ghost = [], it.ghosts[0]
    while not ghost.is_dead:
        eaten += run(it, 1, LEFT)
    assert eaten == [("energizer", 4), ("ghost", 8)]
    place, path = it.player.place, []
    run(it, 25, LEFT)
    assert it.player.place == place
    while ghost.is_dead:
        run(it, 1)
        path += [ghost.tile] * (ghost.tile not in path)
    assert path[-5:] == [(14, y) for y in range(15, 20)]
    run(it, 199)
    assert (ghost.place, it.mode_of(ghost)) == ((14, 15), "chase")


@pytest.mark.parametrize("ghost_x", [11, 12], ids=["swapping", "sharing"])
def test_normal_ghost_catches_the_player(ghost_x):
    it = placed(blinky=((ghost_x, 27), RIGHT))
    run(it, 38, LEFT)
    assert it.is_caught


@pytest.mark.parametrize(
    ("kind", "drops"),
    [("cherry", 3), ("strawberry", 5), ("orange", 8), ("apple", 12), ("melon", 17)],
)
def test_fruit_is_eaten_once(kind, drops):
    it = placed(fruit=(13, 27), fruit_kind=kind)
    assert run(it, 50, LEFT) + run(it, 50, RIGHT) == [("fruit", drops)]


@pytest.mark.parametrize(
    ("count", "kinds", "shares"), [(88, (83, 4), [22] * 4), (73, (69, 3), [24, 24, 25])]
)
def test_items_are_shared_among_the_quadrants(count, kinds, shares):
    items = scatter(PAPER, count, Random(count, "test"))
    every = {*items.pellets, *items.energizers, items.fruit}
    assert (len(items.pellets), len(items.energizers), len(every)) == (*kinds, count)
    assert sorted(Counter((x > 14, y > 18) for x, y in every).values()) == shares
    assert len({(x > 14, y > 18) for x, y in items.energizers}) == kinds[1]


class Keys(ByHand):
    """In a corridor with a pellet on the left, and on the right one and a ghost."""

    def __init__(self, **settings):
        corridor = "############\n#o.Po.....B#\n############"
        super().__init__(alone("maze", "rule", maze=corridor, ready_s=1, **settings))

    def key(self, way, time_s, value=1, arrives_s=None):
        self.at(arrives_s or time_s, Edge(0, way, value, "hand", to_ns(time_s)))


@pytest.mark.parametrize(("deaths", "bonus"), [(2, 20), (3, 10), (4, 10), (5, 5)])
def test_rounds_keep_their_items_through_a_time_out_and_the_bonus_shrinks(deaths, bonus):
    keys, starts_ns = Keys(games=1), []
    keys.key("right", 0)
    while keys.engine.due_ns:
        step = keys.at(keys.engine.due_ns / 1e9)
        starts_ns += [(it.name, it.at_ns) for it in step.events if it.name.startswith("trial")]
        if len(keys.rows("outcomes")) == deaths and keys.task.state().phase == "caught":
            keys.key("left", step.applied_ns / 1e9)
    assert [it.drops for it in keys.rows("outcomes")] == [2, *[0] * (deaths - 1), 2 + bonus]
    assert starts_ns[2][1] - starts_ns[1][1] == to_ns(5 + 1)
    restart = next(it for it in keys.rows("steps") if it.round == 2)
    assert (restart.pac_x, restart.blinky_x, restart.pellets) == (4, 11, "2:2")
    assert sum(event.name == "drop" for step in keys.steps for event in step.events) == 4 + bonus


def test_last_key_that_is_held_counts_even_if_one_was_let_go_in_a_pause():
    keys = Keys()
    keys.key("down", 0.1), keys.key("up", 0.2)
    keys.at(1.1, Pause("test"))
    keys.key("up", 2, value=0)
    keys.at(3, Play())
    keys.key("down", 3.01, value=0, arrives_s=3.5)
    keys.at(4)
    assert [it.joystick for it in keys.rows("steps")] == ["up", "down", None]


def test_lesson_is_passed_with_enough_correct_rounds_at_over_80_percent():
    training = Training("corridor", memory={})
    for number in range(150):
        training.count(number % 5 > 0)
    assert training.name == "corridor"
    training.count(True)
    assert training.name == "t-maze"
    for _ in range(49):
        training.count(True)
    assert training.name == "t-maze"
    training.count(True)
    assert training.name == "h-maze"


@pytest.mark.parametrize("lesson", ["h-maze", "patrol", "chase", "one-energizer", "two-energizers"])
def test_lessons_can_be_won(lesson):
    trials = rehearse(
        alone("maze", "rule", lesson=lesson, rounds=6, round_limit_s=40).document()
    ).tables["trials"]
    assert (set(trials.lesson), "cleared" in set(trials.result)) == ({lesson}, True)


def read_with(tmp_path, text):
    (tmp_path / "m.txt").write_bytes(text.encode())
    (tmp_path / "e.toml").write_text(
        'task = "maze"\nsettings.maze = "m.txt"\nseats = [{ agent = "rule" }]'
    )
    return Experiment.read(tmp_path / "e.toml")


def test_home_may_have_a_door_that_leads_nowhere(tmp_path):
    maze = "#########\n#.......#\n#.#####.#\n#.#-H##.#\n#.##-##.#\n#o..P..o#\n#########"
    assert maze_of(read_with(tmp_path, maze).settings.maze).ghost_starts == [(5, 5), (5, 4)]


def test_maze_file_is_read_as_windows_saves_it_and_goes_into_the_record(tmp_path):
    experiment = read_with(tmp_path, "\ufeff\r\n##### \r\n#oP.#\r\n#####\r\n\r\n")
    assert experiment.document()["settings"]["maze"] == "#####\n#oP.#\n#####"


@pytest.mark.parametrize(
    ("middle", "message"),
    [
        ("#oP.", "line 2: has 4 characters, not 5"),
        ("#oPx#", "line 2: has 'x'"),
        ("#o#P#", "line 2: column 2 cannot be reached"),
        ("#o..#", "exactly one P"),
        ("#oPH#", "a door in front of a home"),
        ("#.P.#", "too small for 88 items"),
    ],
)
def test_wrong_maze_is_refused(tmp_path, middle, message):
    with pytest.raises(InputError, match=message):
        read_with(tmp_path, f"#####\n{middle}\n#####")
