"""Decides whether a command can be carried out, and gives the operator the reason if not."""

from typing import TYPE_CHECKING

from looprig.engine.stage import to_ns
from looprig.session.facts import CommandGiven
from looprig.session.parts.closing import Item
from looprig.session.phases import CLOSING, RULES, Command, Hold, Phase
from looprig.session.sources import SCREEN, Source, SourceKind

if TYPE_CHECKING:
    from looprig.session.machine import Session

LONGEST_CODE, LONGEST_NOTE = 64, 2000
UNSEEN_DEBRIEFING = (
    "No screen has shown the debriefing. Open one, or read it out and go on without the screen."
)
_DOUBLE_CLICK_NS = to_ns(1)
_NOT_A_PERSON = "That seat is not a person's."


def refusal(session: "Session", given: CommandGiven) -> str | None:
    """Why the command cannot be carried out now. None if it can."""
    rules = RULES[session.phase]
    if given.command not in rules.allows:
        return f"That cannot be done {rules.during}."
    match given.command:
        case Command.START | Command.RESUME if session.hold is None:
            return "The session goes on by itself once all that it waits for is there."
        case Command.PAUSE if session.hold in (Hold.LOBBY, Hold.OPERATOR):
            return "The session waits for you already."
        case Command.SKIP if not session.can_skip:
            return "No trial is under way that could be skipped."
        case Command.NEXT | Command.END | Command.CLOSE | Command.DEBRIEF:
            return _about_going_on(session, given)
        case Command.NOTE if not 0 < len(given.text) <= LONGEST_NOTE:
            return f"A note can have 1 to {LONGEST_NOTE} characters."
        case Command.CODE | Command.WITHDRAW | Command.ANSWER | Command.BIND | Command.UNBIND:
            return _about_a_person(session, given)
        case Command.HAND_OVER | Command.HAND_BACK:
            return _about_the_stand_in(session, given)
        case Command.EXCUSE if given.text not in map(str, session.needed()):
            return "The session does not need that."
        case Command.AWAIT if given.text not in map(str, session.memory.excused):
            return "The session is not going on without that."
        case Command.TRY:
            return _about_an_output(session, given.text)
        case Command.REWARD | Command.FLUSH:
            return _about_the_valve(session, given)
        case _:
            return None


def question_for_the_operator(session: "Session") -> Item | None:
    """The one for which the operator may enter answers. In the review, that is a late consent."""
    closing = session.closing
    if session.phase is not Phase.REVIEW:
        return closing.current if closing.current and closing.current.options else None
    is_informed = session.memory.is_debriefed or not closing.find(Phase.DEBRIEFING)
    return closing.find(Phase.CONSENT) if is_informed else None


def is_final(session: "Session", question: Item, seat: int) -> bool:
    """Whether the seat's answer can no longer change."""
    memory = session.memory
    closed = memory.answers if session.phase is Phase.REVIEW else memory.final
    return (question.key, seat) in closed or seat in memory.withdrawn


def _about_going_on(session: "Session", given: CommandGiven) -> str | None:
    closing, is_after_the_task = session.closing, session.phase in (*CLOSING, Phase.REVIEW)
    if given.command is Command.DEBRIEF and not closing.find(Phase.DEBRIEFING):
        return "The experiment has no debriefing."
    if given.command is Command.DEBRIEF and session.memory.is_debriefed:
        return "The participants have been debriefed."
    if is_after_the_task and given.time_ns < session.phase_since_ns + _DOUBLE_CLICK_NS:
        return "This part has only just begun. If that was no double click, try again."
    if session.phase is Phase.DEBRIEFING and not closing.has_been_seen:
        return UNSEEN_DEBRIEFING
    if given.command is Command.NEXT and session.phase is Phase.CONSENT and closing.current:
        is_being_asked = SCREEN in session.attendance.present and not closing.rounds
        if is_being_asked and not closing.is_done(closing.current):
            return "Wait until both answers have been on the screen, or enter them yourself."
    return None


def _about_a_person(session: "Session", given: CommandGiven) -> str | None:
    memory, seat, text = session.memory, given.seat, given.text
    if seat is None or seat not in memory.controllers:
        return _NOT_A_PERSON
    others_codes = [code for other, code in memory.codes.items() if other != seat]
    match given.command:
        case Command.CODE if len(text) > LONGEST_CODE or not text.isprintable():
            return f"A code can have up to {LONGEST_CODE} printable characters."
        case Command.CODE if text and text in others_codes:
            return "Another seat has that code. To swap two codes, first clear one of them."
        case Command.WITHDRAW if seat in memory.withdrawn:
            return "That person has withdrawn already."
        case Command.BIND if text not in session.seating.spares():
            return "That controller is not free."
        case Command.UNBIND if memory.controllers[seat] == memory.planned[seat]:
            return "That seat has not been moved."
        case Command.UNBIND if not memory.is_free(memory.planned[seat], seat):
            return "Another seat has its controller now. Move that one first."
        case Command.ANSWER:
            return _about_an_answer(session, seat, text)
        case _:
            return None


def _about_an_answer(session: "Session", seat: int, option: str) -> str | None:
    if (question := question_for_the_operator(session)) is None:
        return "No question is open. Consent can be given only after the debriefing."
    if option not in question.options:
        return "That is no answer to the question."
    return "That person's answer is final." if is_final(session, question, seat) else None


def _about_the_stand_in(session: "Session", given: CommandGiven) -> str | None:
    if given.seat is None or given.seat not in range(len(session.experiment.seats)):
        return "There is no such seat."
    if not session.seating.can_hand_over(given.seat):
        return "No agent can stand in there."
    is_handed = given.seat in session.memory.handed
    return "That has been done." if is_handed == (given.command is Command.HAND_OVER) else None


def _about_an_output(session: "Session", wire: str) -> str | None:
    board, _, output = wire.partition(".")
    if (arrived := session.attendance.present.get(Source(SourceKind.BOARD, board))) is None:
        return "That board is not there."
    if output not in arrived.outputs:
        return "That cannot be tried. A valve can be only if the experiment uses it."
    return None


def _about_the_valve(session: "Session", given: CommandGiven) -> str | None:
    rewards = session.rewards
    if rewards.table is None or rewards.valve not in session.attendance.present:
        return "The valve's board is not there."
    if given.command is Command.REWARD and not rewards.has_room:
        had = f"{rewards.given_ml:.4g} of {rewards.table.cap_ml:g} ml"
        return f"That would be more than the cap: the subject has had {had} today."
    return None
