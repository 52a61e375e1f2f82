"""The questions, the debriefing, consent and the review."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

import looprig
from looprig.experiment.experiment import Experiment
from looprig.experiment.schema.file import ExperimentFile
from looprig.offline import quality_process
from looprig.record.format.reader import Record
from looprig.session import advice
from looprig.session.events import Halted
from looprig.session.facts import Presence
from looprig.session.phases import End, Phase
from tests.support.commands import column
from tests.support.experiments import board_seats, experiment, game, gamepads
from tests.support.rehearsal import CLOSING, Rehearsal, holding
from tests.support.staged import Staged

FORMAT_1 = Path(__file__).parents[1] / "record/formats/1"


def playing(closing=CLOSING):
    return Rehearsal(holding(gamepads("A", "B"), closing)).arrive().give("start").wait(1)


def debriefing():
    session = playing().give("end").until("Press now for: none").tap(0).tap(1)
    return session.until("There were 0 models")


def test_tap_during_the_debriefing_changes_no_answer():
    session = debriefing().wait(5).tap(0).wait(600)
    assert session.tables()["closing_answers"].answer.tolist() == ["none", "none"]
    assert advice.headline(session.session) == "Debriefing."
    assert "It waits for you" in advice.next_step(session.session)
    assert "cannot be done during the debriefing" in session.refusal("answer", 0, "some")


def test_consent_is_asked_however_next_is_clicked_and_counts_only_after_the_debriefing():
    lobby = Rehearsal(holding(gamepads("A"), CLOSING))
    assert "cannot be done before the start" in lobby.refusal("answer", 0, "yes")
    session = debriefing().wait(2).give("next")
    assert "double click" in session.wait(0.2).refusal("next")
    assert "both answers" in session.wait(1).refusal("next")
    session.until("Press now for: yes").tap(0).until("Press now for: no").until("A question")
    assert session.give("next").phase is Phase.REVIEW
    assert "Consent is missing for seat 1" in advice.next_step(session.session)
    assert "final" in session.refusal("answer", 0, "no")
    assert session.give("answer", 1, "no").tables()["participants"].consent.tolist() == [
        "yes",
        "no",
    ]


def test_questions_with_the_same_words_or_worded_consent_are_each_asked():
    questions = [("Sure?", "ab"), ("Sure?", "cd"), ("consent", ["yes", "no"])]
    listed = ", ".join(f"{{ text = {text!r}, options = {list(it)} }}" for text, it in questions)
    session = playing(f'[closing]\nconsent = "May we?"\nquestions = [{listed}]').give("end")
    for option in ("b", "c", "no", "yes"):
        session.until("A question").until(f"Press now for: {option}").tap(0).tap(1)
    tables = session.until("Thank you").tables()
    answers = tables["closing_answers"].query("seat == 0")
    assert answers[["number", "answer"]].values.tolist() == [[1, "b"], [2, "c"], [3, "no"]]
    assert tables["participants"].consent.tolist() == ["yes", "yes"]


def test_ctrl_c_tells_the_group_nothing_and_they_play_on_unflagged():
    session = playing().interrupt()
    assert "models" not in session.words
    assert "have not been debriefed" in session.told[-1]
    again = session.resumed().arrive().give("start").wait(3)
    assert again.tables()["trials"].debriefed.tolist() == [False, False]


def test_after_a_failure_the_debriefing_is_the_operators_decision():
    session = playing().tell(Halted(End.FAILED, "it broke")).wait(600)
    assert (session.phase, "models" in session.words) == (Phase.REVIEW, False)
    assert "only after the debriefing" in session.refusal("answer", 0, "yes")
    assert "models" in session.give("debrief").words
    assert session.tables()["session_phases"].phase.tolist()[-2:] == ["review", "debriefing"]


def test_what_follows_a_debriefing_is_flagged_and_left_out_of_analyses(cli):
    text = game(gamepads("A"), 3, more='[closing]\ndebriefing = "So it was."', trial_limit_s=1.0)
    first = Rehearsal(experiment(text)).arrive().give("start").wait(2).give("end").wait(2)
    again = first.give("next").wait(2).give("close").resumed()
    assert "will be flagged" in advice.next_step(again.arrive().session)
    again.give("start").until("Thank you").interrupt().save(Path("s.mcap"))
    cli("export", "s.mcap", "--to", "t")
    assert set(column("t/trials.csv", "excluded")) == {"debriefed"}
    cli("analyze", "s.mcap", "--keep", "debriefed")


def test_withdrawal_is_a_refusal_whenever_it_comes(cli):
    Staged(Path("s.mcap"), game(gamepads("A"), 3)).start().play().command("withdraw", 0).end()
    assert "nobody who has agreed" in cli.refusal("export", "s.mcap", "--to", "t")


def test_question_waits_for_the_screen_and_shows_who_is_away():
    session = playing().give("end").until("Press now").leave("screen").leave("gamepad:1").wait(600)
    assert (session.phase, session.words[:10]) == (Phase.QUESTIONS, "A question")
    assert "gamepad:1 has dropped out: it is away." in session.told
    session.give("excuse", text="gamepad:1").arrive("screen").until("Press now").tap(0)
    assert session.until("There were").tables()["gaps"].cause.tolist() == [
        "crash"
    ]  # not yet closed


def test_debriefing_that_no_screen_has_shown_cannot_be_passed():
    session = playing().leave("screen").give("end").wait(2).give("next").wait(2)
    assert "No screen has shown" in advice.next_step(session.session)
    assert all("No screen has shown" in session.refusal(command) for command in ("next", "end"))
    assert session.give("excuse", text="screen").give("next").phase is Phase.CONSENT


def test_crash_in_the_review_goes_back_to_it_and_a_closed_session_to_the_lobby():
    session = debriefing().wait(2).give("end").resumed()
    assert "Consent is missing" in advice.next_step(session.session)
    assert session.wait(2).give("close").resumed().phase is Phase.LOBBY


def test_review_counts_earlier_parts_and_a_board_that_is_still_away(tmp_path, capsys):
    text = game(board_seats("hub", 0), 3, trial_limit_s=1.0, reshuffle_s=0)
    Staged(tmp_path / "a.mcap", text).start().play(trials=2).end()
    again = Staged(tmp_path / "b.mcap", text, tmp_path / "a.mcap").start()
    again.write(Presence(again.now_ns, "board:hub", False))
    again.play().flush()
    quality_process.main(again.path)
    figures = dict(json.loads(capsys.readouterr().out))
    again.end()
    assert (figures["Trials begun"], figures["Trials with a dropout"]) == ("5", "3")
    assert figures["Gaps"] == "2"  # the break between the parts, and the board's


def test_crash_in_the_closing_goes_on_with_the_same_question():
    session = playing().give("end").until("Press now for: some").tap(0).resumed().arrive()
    assert advice.next_step(session.session).startswith("Waiting for seat 1.")
    session.until("Press now for: none").tap(1).until("There were")
    assert session.tables()["closing_answers"].answer.tolist() == ["some", "none"]


@pytest.mark.parametrize("has_screen", [False, True])
def test_headless_session_ends_by_itself_whoever_stays_silent(has_screen):
    session = Rehearsal(holding(gamepads("A"), CLOSING), is_headless=True).arrive(
        "console", "gamepad:0"
    )
    if has_screen:
        session.arrive("screen").until("A question").leave("screen")
    assert session.wait(600).session.is_done
    assert session.session.memory.is_debriefed == has_screen


def test_session_of_format_1_is_resumed_with_its_answers_notes_and_debriefing():
    record = Record(FORMAT_1 / "study.mcap")
    written = record.header.experiment.as_written()
    written["closing"]["debriefing"] = "Which the stored session lacks."
    record.header = replace(record.header, experiment=ExperimentFile.model_validate(written))
    session = Rehearsal(Experiment.from_document(written, "e.toml"), resumes=record)
    old = looprig.load(record.path)
    memory = session.session.memory
    assert memory.is_debriefed
    assert memory.notes == old.notes.text.tolist() != []
    now = session.tables()["closing_answers"]
    columns = ["seat", "number", "answer", "debriefed"]
    assert now[columns].values.tolist() == old.closing_answers[columns].values.tolist() != []
