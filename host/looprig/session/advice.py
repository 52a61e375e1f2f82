"""Says in plain words how a session stands, what to do next, and how to cure each trouble."""

from looprig.session.commands import UNSEEN_DEBRIEFING
from looprig.session.machine import Session
from looprig.session.phases import End, Hold, Phase
from looprig.session.sources import SCREEN, Source, SourceKind, listed

_ON_THE_SCREEN = "Open the participants' screen, and click on it."
_CURES = {
    SourceKind.AGENT: "Hand its seats to the stand-in. Or end the session, mend it, and resume.",
    SourceKind.BOARD: "Check its cable, and plug it in again. With a spare board, seats can move.",
    SourceKind.DISPLAY: "Open that seat's link or QR code on its display, and keep it in view.",
    SourceKind.GAMEPAD: "Plug it in, click on the screen, and press one of its buttons.",
    SourceKind.KEYBOARD: _ON_THE_SCREEN,
    SourceKind.LSL: "Start the program that sends this stream.",
    SourceKind.MOUSE: _ON_THE_SCREEN,
    SourceKind.PHONE: "Unlock the phone, or scan its QR code with it or with a spare phone.",
    SourceKind.REMOTE: "Start its program, with this session's broker and token.",
    SourceKind.SCREEN: "Open the participants' screen, and keep it in view.",
}


def cure_for(source: Source) -> str:
    """What to do about a source that is absent."""
    return _CURES[source.kind]


def headline(session: Session) -> str:
    """The phase, and what it waits for."""
    missing = session.seating.missing() if session.end is None else []
    waiting = f" Waiting for {listed(missing)}." if missing else ""
    match session.phase:
        case Phase.LOBBY if session.trigger.is_awaited:
            return f"Waiting for {session.trigger.awaited}."
        case Phase.LOBBY:
            people = session.experiment.people
            ready = f"{len(session.lobby.ready & people.keys())} of {len(people)} people are ready"
            place = "This continues an earlier session. Lobby" if session.is_resumed else "Lobby"
            return f"{place}: {ready}.{waiting}"
        case Phase.PRACTICE:
            return "Practice."
        case Phase.PLAY:
            return "Running."
        case Phase.PAUSE | Phase.BREAK:
            return f"Paused for {session.hold}.{waiting}" if session.hold else f"Paused.{waiting}"
        case Phase.QUESTIONNAIRE:
            count = len(session.experiment.people)
            done = count - len(session.closing.form.unfinished())
            return f"Questionnaire: {done} of {count} are done."
        case Phase.QUESTIONS:
            count = len(session.experiment.file.closing.questions)
            return f"Question {session.memory.question} of {count}."
        case Phase.DEBRIEFING:
            return "Debriefing."
        case Phase.CONSENT:
            return "Consent."
        case Phase.REVIEW if session.end is End.FAILED:
            return f"Review. The task has stopped: {session.end_reason}"
        case Phase.REVIEW:
            return f"Review. The task was {session.end_reason}."
        case Phase.CLOSED:
            return "The session is closed."


def next_step(session: Session) -> str:
    """What the operator should do now."""
    if session.end is None and (missing := session.seating.missing()):
        first = SCREEN if SCREEN in missing else missing[0]
        if any(first in session.seating.sources_of(seat) for seat in session.memory.withdrawn):
            return f"The person at {first} has withdrawn. If they have left, go on without it."
        return f"See to {first}. {cure_for(first)}"
    match session.phase:
        case Phase.LOBBY:
            return _in_the_lobby(session)
        case Phase.PRACTICE | Phase.PLAY:
            return _during_the_task(session)
        case Phase.BREAK if session.hold is Hold.BREAK and session.break_ends_ns:
            return "The break ends by itself. Resume ends it sooner."
        case Phase.PAUSE | Phase.BREAK:
            return "Click Resume when everyone is ready."
        case Phase.QUESTIONNAIRE:
            seats = _seats(session.closing.form.unfinished())
            return f"Waiting for {seats}. Next goes on without the rest."
        case Phase.QUESTIONS | Phase.CONSENT:
            return _at_a_question(session)
        case Phase.DEBRIEFING if not session.closing.has_been_seen:
            return UNSEEN_DEBRIEFING
        case Phase.DEBRIEFING if session.is_attended:
            return "It waits for you. Let everyone read it, answer their questions, and click Next."
        case Phase.DEBRIEFING:
            return "It goes on by itself."
        case Phase.REVIEW:
            return _in_the_review(session)
        case Phase.CLOSED:
            return "You can close this page."


def _in_the_lobby(session: Session) -> str:
    if session.trigger.is_awaited:
        return "Start the scanner, or whatever gives that signal. The task begins with its edge."
    if session.memory.is_debriefed:
        return (
            "This group has been debriefed, so any further trial will be flagged. Click Start to "
            "play on, or End task for what is left of the closing."
        )
    if reading := session.opening.unfinished():
        return f"Wait until the pages are done in {_seats(reading)}. Start would skip the rest."
    memory = session.memory
    unready = [
        seat
        for seat in sorted(memory.controllers.keys() - session.lobby.ready - memory.handed)
        if seat not in memory.withdrawn
        and memory.excused.isdisjoint(session.seating.sources_of(seat))
    ]
    if unready and session.is_attended:
        return f"Ask for a press in {_seats(unready)}, enter the codes, and click Start."
    return "Check the codes, and click Start."


def _during_the_task(session: Session) -> str:
    rewards = session.rewards
    if rewards.valve and rewards.valve not in session.attendance.present:
        return f"No drops are being given, since {rewards.valve} is away. {cure_for(rewards.valve)}"
    if rewards.valve and not (rewards.has_room or rewards.owed):
        return "The day's cap is reached. The next drop that is earned ends the task."
    return "Nothing to do. Keep an eye on the seats and on Health."


def _at_a_question(session: Session) -> str:
    assert session.closing.current
    if session.closing.due_ns is None:
        return "The question waits for the screen. Open it, or enter the answers yourself."
    if unanswered := session.closing.unanswered(session.closing.current):
        return f"Waiting for {_seats(unanswered)}. You can enter an answer, or go on with Next."
    return "All have answered. It goes on at the end of this round."


def _in_the_review(session: Session) -> str:
    if session.closing.find(Phase.DEBRIEFING) and not session.memory.is_debriefed:
        return (
            "The group has not been debriefed. Click Debrief if they are done. If they are to play "
            "on, close the session and run it again with --resume."
        )
    consent = session.closing.find(Phase.CONSENT)
    if consent and (unanswered := session.closing.unanswered(consent)):
        return f"Consent is missing for {_seats(unanswered)}. Ask, and enter the answer."
    for source in sorted(session.seating.in_use() & session.attendance.troubles.keys()):
        if source.kind is SourceKind.BOARD:
            return f"If you can, plug {source} in again before you close. Its absence is a gap."
    return "Look at the data's quality, add notes and codes, and click Close session."


def _seats(numbers: list[int]) -> str:
    return f"seat{'s' if len(numbers) > 1 else ''} {', '.join(map(str, numbers))}"
