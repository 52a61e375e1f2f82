"""Who holds a seat, what they hold down, and whom the session waits for."""

import pytest

from looprig.engine.inputs import Samples
from looprig.session import advice
from looprig.session.effects import Pour
from looprig.session.events import Counted, Poured
from looprig.session.phases import Phase
from tests.support.experiments import KEY_SEAT, board_seats, experiment, game, phones
from tests.support.rehearsal import Rehearsal, holding

SPARE = '[boards.spare]\nport = "spare"\nspare = true\n'
GOING_ON = '[session]\non_dropout = "continue"\n'
MAZE = 'task = "maze"\n[settings]\nmaze = "#########\\n#ooooP.O#\\n#########"\nready_s = 0.1\n'


def playing(seats, more=""):
    return Rehearsal(holding(seats, more)).arrive().give("start").wait(0.5)


def holders(session):
    return [holder.source for _, holder in sorted(session.engine.holders.items())]


def test_moves_hand_overs_codes_and_notes_survive_two_crashes():
    session = playing(KEY_SEAT + phones("A", "B") + SPARE).arrive("board:spare")
    session.give("bind", 0, "spare button2").give("hand_over", 1).give("code", 2, "C")
    session.give("note", text="a fire alarm")
    for _ in range(2):
        session = session.resumed()
        assert session.words.startswith("The session continues")
        assert "continues an earlier session" in advice.headline(session.session)
        assert [str(it) for it in session.session.needed()] == ["board:spare", "phone:2", "screen"]
        session.arrive().give("start").wait(0.5)
        assert holders(session) == ["board:spare", "agent:idle", "phone:2"]
        assert session.session.memory.notes == ["a fire alarm"]
        assert session.tables()["participants"].participant.tolist()[1:] == ["A", "C"]
        assert 0 in session.edge(0, 1).engine.task.down


def test_seat_that_the_new_file_changes_is_as_the_file_says():
    session = playing(KEY_SEAT + phones("A") + SPARE).arrive("board:spare")
    session.give("bind", 0, "spare button2").give("hand_over", 1)
    again = session.resumed(holding(phones("Z", "A") + SPARE)).arrive().give("start")
    assert holders(again) == ["phone:0", "agent:idle"]


def test_move_can_be_undone_unless_another_has_taken_the_place():
    session = playing(KEY_SEAT + board_seats("hub", 0) + SPARE).arrive("board:spare")
    session.give("bind", 1, "spare button0").give("bind", 0, "hub button0")
    assert "Another seat has its controller" in session.refusal("unbind", 1)
    assert holders(session.give("unbind", 0).give("unbind", 1)) == ["keyboard", "board:hub"]


@pytest.mark.parametrize("more", ["", GOING_ON], ids=["pause", "continue"])
def test_lost_source_lets_go_and_the_record_says_so(more):
    session = playing(KEY_SEAT, more).edge(0, 1).wait(0.1).leave("keyboard").wait(0.1)
    assert session.arrive("keyboard").engine.task.down == set()
    assert session.tables()["inputs"].value.tolist() == [1, 0]


def test_button_that_was_let_go_in_a_pause_is_up_afterwards_and_recorded_once():
    session = playing(KEY_SEAT).edge(0, 1).give("pause").edge(0, 0).wait(1).give("resume")
    assert session.engine.task.down == set()
    assert session.tables()["inputs"].value.tolist() == [1, 0]


@pytest.mark.parametrize("source", ["keyboard", "phone:0"])
def test_direction_does_not_outlast_its_source(source):
    keys = 'key = ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"]'
    seat = keys if source == "keyboard" else "phone = true"
    session = Rehearsal(experiment(f"{MAZE}[[seats]]\n{seat}")).arrive().give("start").wait(0.2)
    motions = []
    session.engine.task.on_motion = lambda motion: motions.append(tuple(motion.deflections[-1]))
    if source == "keyboard":
        session.edge(0, 1, "left")
    else:
        left = Samples(0, "stick", (0,), (0,), (32768,), source, session.now_ns)
        session.conductor.apply(session.now_ns, left)
    session.leave(source).wait(1).arrive(source)
    assert (round(motions[0][0]), motions[-1]) == (-1, (0, 0))


def test_operator_can_go_on_without_a_sham_seats_phone_and_wait_for_it_again():
    session = playing(phones("A") + '[[seats]]\nagent = "idle"\nsham = { phone = true }')
    assert session.leave("phone:1").phase is Phase.PAUSE
    assert "spare phone" in advice.next_step(session.session)
    assert session.give("excuse", text="phone:1").phase is Phase.PLAY
    assert session.give("await", text="phone:1").phase is Phase.PAUSE


def test_going_on_without_a_source_ends_its_gap():
    session = playing(phones("A", "B")).leave("phone:1").wait(1).give("excuse", text="phone:1")
    trials = session.wait(3).interrupt().tables()["trials"]
    assert trials[["gap", "dropout"]].values.tolist() == [[True, True], [False, True]]


def test_session_can_start_without_someone_who_never_came():
    session = Rehearsal(holding(phones("A", "B"))).arrive("screen", "phone:0").give("start")
    session.give("excuse", text="phone:1").wait(1).interrupt()
    assert session.tables()["trials"].dropout.tolist() == [True]


def test_output_can_be_wired_to_the_end_of_time():
    output = '[[outputs]]\nboard = "hub"\noutput = "ttl"\non = "time_up"\n[session]\nlimit_s = 1'
    session = Rehearsal(experiment(game(board_seats("hub", 0), 3, more=output)))
    events = session.arrive().give("start").wait(2).tables()["events"]
    assert "time_up" in events.event.tolist()


def test_drops_go_one_at_a_time_within_the_budget_and_are_owed_until_given():
    reward = '[reward]\nboard = "hub"\ndrop_ml = 0.1\ncap_ml = 1\n'
    session = Rehearsal(experiment(MAZE + reward + '[boards.hub]\nport = "hub"\n' + phones("m1")))

    def pours():
        return sum(isinstance(effect, Pour) for effect in session.effects)

    session.arrive().tell(Counted(0.75)).give("reward").tell(Counted(0.85)).give("reward").wait(1)
    assert "more than the cap" in session.refusal("reward")
    assert pours() == 1
    session.tell(Poured(was_given=False)).tell(Poured(was_given=True))
    assert (pours(), session.wait(0.09) and pours(), session.wait(0.02) and pours()) == (2, 2, 3)
    assert not session.tell(Poured(was_given=True)).session.rewards.is_busy
