"""The phases of a session, the order in which they can come, and the commands that each allows.

A session opens in the lobby. Its task then runs, first as practice if there is any, and is held up
by pauses and breaks. When the task is over, the closing follows: the questionnaire, the questions,
the debriefing and the question of consent, each only if the experiment has it. In the review the
participants are done, and the operator can still add notes and codes.

Two rules protect a covert study. Only the closing, or the operator's own command, leads to the
debriefing, so that Ctrl-C or a failure tells the participants nothing. And no phase leads from the
debriefing back to the task. That takes a resumption, whose trials are flagged.

A resumed session opens in the lobby, or goes straight to the part of the closing that it was in.
"""

from dataclasses import dataclass
from enum import StrEnum


class Phase(StrEnum):
    """Where a session stands."""

    LOBBY = "lobby"
    PRACTICE = "practice"
    PLAY = "play"
    PAUSE = "pause"
    BREAK = "break"
    QUESTIONNAIRE = "questionnaire"
    QUESTIONS = "questions"
    DEBRIEFING = "debriefing"
    CONSENT = "consent"
    REVIEW = "review"
    CLOSED = "closed"


class Command(StrEnum):
    """What the operator can do."""

    START = "start"
    PAUSE = "pause"
    RESUME = "resume"
    SKIP = "skip"
    END = "end"
    NEXT = "next"
    ANSWER = "answer"
    DEBRIEF = "debrief"
    CLOSE = "close"
    NOTE = "note"
    CODE = "code"
    WITHDRAW = "withdraw"
    HAND_OVER = "hand_over"
    HAND_BACK = "hand_back"
    BIND = "bind"
    UNBIND = "unbind"
    EXCUSE = "excuse"
    AWAIT = "await"
    REWARD = "reward"
    FLUSH = "flush"
    TRY = "try"


class Hold(StrEnum):
    """Why the task does not run although everyone is there. The record has these words."""

    LOBBY = "the lobby"
    OPERATOR = "the operator"
    BREAK = "a break"


class End(StrEnum):
    """Why the task is over. A command prints these words, unless a failure has its own."""

    FINISHED = "finished"
    OPERATOR = "ended by the operator"
    CAP = "ended at its cap of reward"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    UNRECORDED = "unrecorded"


RUNNING = frozenset({Phase.PRACTICE, Phase.PLAY})
UNDER_WAY = RUNNING | {Phase.PAUSE, Phase.BREAK}
CLOSING = frozenset({Phase.QUESTIONNAIRE, Phase.QUESTIONS, Phase.DEBRIEFING, Phase.CONSENT})
_OVER = frozenset({Phase.REVIEW, Phase.CLOSED})

_OF_PEOPLE = frozenset({Command.NOTE, Command.CODE, Command.WITHDRAW})
_OF_SOURCES = frozenset({Command.BIND, Command.UNBIND, Command.EXCUSE, Command.AWAIT})
_OF_THE_CLOSING = _OF_PEOPLE | _OF_SOURCES | {Command.NEXT, Command.END}
_OF_THE_TASK = (
    _OF_PEOPLE
    | _OF_SOURCES
    | {Command.PAUSE, Command.END, Command.HAND_OVER, Command.HAND_BACK, Command.REWARD}
)
_WHILE_HELD = _OF_THE_TASK | {Command.RESUME, Command.FLUSH, Command.TRY}


@dataclass(frozen=True)
class Rules:
    """`during` completes "That cannot be done ..."."""

    during: str
    leads_to: frozenset[Phase]
    allows: frozenset[Command]


RULES = {
    Phase.LOBBY: Rules(
        "before the start",
        RUNNING | CLOSING | _OVER | {Phase.LOBBY},
        _WHILE_HELD | {Command.START},
    ),
    Phase.PRACTICE: Rules(
        "while the practice runs", UNDER_WAY | CLOSING | _OVER, _OF_THE_TASK | {Command.SKIP}
    ),
    Phase.PLAY: Rules(
        "while the task runs",
        (UNDER_WAY - {Phase.PRACTICE}) | CLOSING | _OVER,
        _OF_THE_TASK | {Command.SKIP},
    ),
    Phase.PAUSE: Rules("in a pause", UNDER_WAY | CLOSING | _OVER, _WHILE_HELD | {Command.SKIP}),
    Phase.BREAK: Rules("in a break", UNDER_WAY | CLOSING | _OVER, _WHILE_HELD | {Command.SKIP}),
    Phase.QUESTIONNAIRE: Rules("during the questionnaire", CLOSING | _OVER, _OF_THE_CLOSING),
    Phase.QUESTIONS: Rules(
        "during the questions", CLOSING | _OVER, _OF_THE_CLOSING | {Command.ANSWER}
    ),
    Phase.DEBRIEFING: Rules("during the debriefing", _OVER | {Phase.CONSENT}, _OF_THE_CLOSING),
    Phase.CONSENT: Rules(
        "during the question of consent", _OVER, _OF_THE_CLOSING | {Command.ANSWER}
    ),
    Phase.REVIEW: Rules(
        "once the task is over",
        frozenset({Phase.DEBRIEFING, Phase.CLOSED}),
        _OF_PEOPLE | {Command.ANSWER, Command.DEBRIEF, Command.CLOSE},
    ),
    Phase.CLOSED: Rules("once the session is closed", frozenset(), frozenset()),
}
