"""Controls, the buttons that work them, the pages around the task, and sham seats' views."""

import pytest

from looprig import Choice, InputError, Slider, TextBox
from looprig.engine.display.controls import accepted
from looprig.engine.inputs import Answered
from looprig.experiment.experiment import Experiment
from looprig.session import advice
from looprig.session.phases import Phase
from tests.support.examples import EXAMPLES, example
from tests.support.experiments import gamepads, phones
from tests.support.rehearsal import CLOSING, Rehearsal, holding

PHONES = [{"phone": True, "count": 4}]
PAGES = """
[[before]]
text = "Read this."
[[before]]
text = "Which hand?"
name = "hand"
options = ["left", "right"]
[[after]]
text = "How was it?"
scale = [1, 5]
"""


def goods(seats=PHONES, **changes):
    """The agents play in this process, and so are always there."""
    experiment = example("public_goods", seats=seats, **({"before": [], "after": []} | changes))
    return Rehearsal(experiment).arrive().give("start").wait(0.1)


def at_a_board(buttons):
    seats = [{"board": "b", "button": list(range(buttons)), "display": True}]
    return goods([*seats, {"phone": True, "count": 3}], boards={"b": {"port": "b"}})


def press(session, *buttons):
    for button in buttons:
        session.wait(0.3).edge(0, 1, f"answer_{button}").edge(0, 0, f"answer_{button}")
    return session


@pytest.mark.parametrize(
    ("control", "given", "taken"),
    [
        (Slider("s", low=0, high=10), 3.0, 3),
        (Slider("s", low=0, high=10), 3.5, None),
        (Slider("s", low=0, high=10), 11, None),
        (Slider("s", low=0, high=10), "3", None),
        (Slider("s", low=-1, high=1, step=0.1), 0.30000000000000004, 0.3),
        (Slider("s", low=0, high=0), 0, 0),
        (Slider("s"), float("nan"), None),
        (Choice("c", options=[0.5, 1.0]), 1, 1.0),
        (Choice("c", options=["a"]), "b", None),
        (TextBox("t", longest=3), "abcd", None),
        (TextBox("t"), " ", None),
        (TextBox("t"), "a\0", None),
        (TextBox("t"), "a\n‏ב", "a\n‏ב"),
    ],
)
def test_task_gets_only_what_the_control_could_have_given(control, given, taken):
    assert repr(accepted(control, given)) == repr(taken)


def test_second_answer_one_in_a_pause_and_one_from_the_round_before_move_nothing():
    session = goods().answer(0, 5).answer(0, 6, "give")
    session.give("pause").answer(1, 7, "give").give("resume")
    made_ns = session.now_ns
    session.wait(1).answer(1, 1).answer(2, 2).answer(3, 3)
    for name, value in (("give", 8), ("chat", "hello")):
        session.conductor.apply(session.now_ns, Answered(0, name, value, "phone:0", made_ns))
    tables = session.tables()
    assert tables["gifts"].given.tolist() == [5, 1, 2, 3]
    assert tables["seat_answers"].query("late").value.tolist() == [6, 7, 8]
    assert "Seat 0: hello" in session.view(3)


@pytest.mark.parametrize(
    ("buttons", "presses"), [(1, [1, 1, 1]), (2, [1, 1, 1, 2]), (3, [2] * 4 + [1, 3])]
)
def test_buttons_move_a_slider_in_twentieths(buttons, presses):
    session = press(at_a_board(buttons), *presses[:-1])
    assert "value=None" not in session.view(0)
    assert session.tables()["gifts"].empty
    pressed_ns = press(session, presses[-1]).now_ns
    tables = session.wait(2.1).tables()
    (gift,) = tables["gifts"].itertuples()
    assert gift.given == pytest.approx(gift.endowment / 10, abs=0.5)
    assert gift.time_s == (pressed_ns - session.record.header.started_ns) / 1e9


def test_sham_sees_their_own_move_and_the_model_does_not_run_ahead_of_them():
    sham = {"agent": "public_goods:Giver", "sham": {"phone": True}}
    session = goods([sham, {"phone": True, "count": 3}]).answer(1, 0).answer(2, 0).wait(60)
    assert session.tables()["gifts"].seat.tolist() == [1, 2]
    assert "You gave 0" in session.answer(0, 0).view(0)
    (model,) = session.answer(3, 0).tables()["gifts"].query("seat == 0").itertuples()
    assert (model.kind, model.given > 0) == ("agent", True)
    shown = f"Round 2, with {model.endowment} points"
    assert shown in session.view(0)
    again = session.resumed().arrive().give("start").wait(0.1)
    assert shown in again.view(0)
    assert again.tables()["seat_payments"].score[0] == model.endowment


def test_model_does_not_wait_for_a_sham_who_has_gone():
    sham = {"agent": "public_goods:Giver", "sham": {"phone": True}}
    session = goods([sham, {"phone": True, "count": 3}]).wait(9).leave("phone:0")
    assert session.give("excuse", text="phone:0").tables()["gifts"].seat.tolist() == [0]


def test_pages_are_self_paced_and_outlast_a_crash():
    session = Rehearsal(holding(phones("A", "B"), PAGES)).arrive().answer(0, 0).tap(1)
    assert ("Which hand?" in session.view(0), "Read this." in session.view(1)) == (True, True)
    assert session.session.lobby.ready == set()
    session = session.answer(0, 0, "looprig:before:1").resumed().arrive().answer(0, 1)
    assert "Wait until the pages are done in seat 1" in advice.next_step(session.session)
    session.answer(1, 0).answer(1, 0).give("start").wait(600).give("resume").wait(600)
    assert session.phase is Phase.QUESTIONNAIRE
    session = session.answer(0, 9).answer(0, 4).resumed().arrive().answer(1, 2)
    assert session.phase is Phase.REVIEW
    answers = session.tables()["questionnaire_answers"].dropna(subset="answer")
    assert answers[["seat", "answer"]].values.tolist() == [
        [0, "right"],
        [1, "left"],
        [0, 4],
        [1, 2],
    ]


def test_those_who_share_the_screen_turn_its_pages_together():
    pages = '[session]\nlobby = false\n[[before]]\ntext = "One"\n[[before]]\ntext = "Two"'
    session = Rehearsal(holding(gamepads("A", "B"), pages)).arrive()
    assert "One" in session.tap(0).wait(1).tap(0).wait(1).words
    assert "Two" in session.tap(1).wait(0.05).tap(1).wait(1).tap(0).words
    assert session.tap(1).phase is Phase.PLAY


def test_questionnaire_that_nobody_can_see_ends_without_an_operator():
    session = Rehearsal(holding(phones("A"), '[[after]]\ntext = "Bye"'), is_headless=True)
    assert session.arrive("screen", "phone:0").wait(600).phase is Phase.QUESTIONNAIRE
    assert session.leave("phone:0").wait(61).session.is_done


def test_closing_questions_are_choices_on_a_display():
    session = Rehearsal(holding(phones("A", "B"), 'language = "de"\n' + CLOSING)).arrive()
    session.give("start").wait(1).give("end").wait(5).tap(0)
    assert "eigenen Bildschirm" in session.words
    assert "value='some'" in session.answer(0, "none").answer(0, "some").view(0)
    session.answer(1, "none").until("There were").wait(2).give("next")
    assert "labels=('ja', 'nein')" in session.view(0)
    tables = session.answer(0, "yes").answer(1, "no").wait(2).tables()
    assert tables["closing_answers"].answer.tolist() == ["some", "none"]
    assert (tables["participants"].consent.tolist(), session.phase) == (["yes", "no"], Phase.REVIEW)


def test_person_who_could_not_see_or_answer_is_refused():
    with pytest.raises(InputError, match=r"before\[1\]: seat 0 cannot answer.*display = true"):
        holding(gamepads("A", "B"), PAGES)
    document = {"task": "tracking:Tracking", "seats": [{"mouse": True}, {"phone": True}]}
    with pytest.raises(InputError, match="seat 0 cannot see its own view"):
        Experiment.from_document(document, "e.toml", folder=EXAMPLES / "tracking")
