"""What a participant who has read only the screen is told."""

import pytest

from looprig.engine.display.scene import Circle, Rectangle
from looprig.offline.checks.dry_run import dry_run
from looprig.session.events import Halted
from looprig.session.phases import End, Phase
from tests.support.experiments import KEY_SEAT, board_seats, experiment, game
from tests.support.rehearsal import Rehearsal

ARROWS = '[[seats]]\nkey = ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"]'
LETTERS = '[[seats]]\nkey = ["KeyD", "KeyF", "KeyJ", "KeyK"]'


@pytest.mark.parametrize(
    ("text", "controls", "check_in"),
    [
        (game(KEY_SEAT), "Play with the space bar.", "Press your key once"),
        (game(board_seats("hub", 0)), "Play with your button.", "Press your button once"),
        ('task = "rotation"\n[[seats]]\nmouse = true', "Play with the mouse.", "Move the mouse"),
        (f'task = "maze"\n{ARROWS}', "Play with ↑, ↓, ←, →.", "Press one of your keys"),
        (f'task = "tasksets"\n{LETTERS}', "Play with D, F, J, K.", "Press one of your keys"),
        (game(KEY_SEAT + "[[seats]]\ngamepad = 0\nbutton = 2\n"), "Gamepad: X/□.", "Use your"),
        ('task = "maze"\n[[seats]]\ngamepad = 0', "gamepad's left stick.", "Push your stick"),
        ('task = "tasksets"\n[[seats]]\ngamepad = 0', "with A/✕, B/○, X/□, Y/△.", "Press your"),
    ],
)
def test_lobby_has_a_picture_and_names_the_seats_real_controls(text, controls, check_in):
    session = Rehearsal(experiment(text)).arrive()
    assert controls in session.words
    assert check_in in session.words
    shapes = session.conductor.views.on_screen().shapes
    assert any(isinstance(it, Circle | Rectangle) and 430 < it.y < 790 for it in shapes)


def test_without_an_operator_the_instructions_stay_until_the_player_is_ready():
    more = "[session]\nlobby = false\nstart_when_ready = true"
    session = Rehearsal(experiment(game(KEY_SEAT, more=more))).arrive().wait(60)
    assert session.phase is Phase.LOBBY
    assert session.tap(0).wait(1).phase is Phase.PLAY


def test_end_of_the_practice_is_announced_and_the_score_counts_only_what_follows():
    text = game(KEY_SEAT, batches=1, more="[session]\npractice_trials = 1")
    session = Rehearsal(experiment(text)).arrive().tap(0).give("start")
    session.until("The practice is over").wait(2).give("resume")
    assert "Targets reached together: 2 of 2" in session.wait(200).words


def test_closing_words_that_have_failed_are_not_asked_for_again(monkeypatch):
    session = Rehearsal(experiment(game(KEY_SEAT))).arrive().give("start").wait(1).give("end")
    monkeypatch.setattr(type(session.engine.task), "closing_words", lambda task, seat: 7)
    with pytest.raises(TypeError, match=r"closing_words\(\) must give a str"):
        session.conductor.views.shared()
    assert "The session is over" in session.tell(Halted(End.FAILED, "it gave 7")).words


@pytest.mark.parametrize("method", ["illustration", "closing_words"])
def test_check_tries_what_only_participants_would_see(monkeypatch, method):
    it = experiment(game())
    monkeypatch.setattr(it.paradigm.task, method, lambda *_: 7)
    with pytest.raises(TypeError, match=method):
        dry_run(it)


def test_last_drops_of_the_maze_are_shown():
    text = f'task = "maze"\nseed = 1\n[settings]\nrounds = 1\nlesson = "corridor"\n{ARROWS}'
    session = Rehearsal(experiment(text)).arrive().give("start")
    for control in ("up", "down", "left", "right"):
        session.edge(0, 1, control).wait(30).edge(0, 0, control)
    drops = session.tables()["trials"].drops.sum()
    assert drops > 0
    assert f"You have earned {drops} drops." in session.words
