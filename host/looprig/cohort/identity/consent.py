"""Finds the people whose data may not be used."""

from collections.abc import Sequence

from looprig.cohort.choices import UNANSWERED, Choices
from looprig.cohort.members import Member
from looprig.record.outline import refusals_among
from looprig.tables.labels import likeness

WHY = {
    "refused": "has not agreed to the use of their data",
    "refused_elsewhere": "has, going by their code, refused consent in another session",
    UNANSWERED: "has not answered the question of consent, or the answer is damaged",
    "redacted": "has been redacted",
}
WAY_ON = (
    "if the session was resumed, name its folder; if they agreed otherwise, --keep unanswered "
    "takes them into all that is not shared"
)


def withhold_the_unwilling(members: Sequence[Member], choices: Choices) -> None:
    """A refusal holds for all of a person's sessions."""
    refusers: list[tuple[Member, str]] = []
    for member in members:
        _withhold_by_answer(member, choices)
        codes = _codes_of(member, choices)
        refusers += (
            (member, codes[seat]) for seat in codes if member.withheld.get(seat) == "refused"
        )
    for member in members:
        elsewhere = {likeness(code) for other, code in refusers if other is not member}
        for seat, code in _codes_of(member, choices).items():
            if likeness(code) in elsewhere and member.withheld.get(seat) in (None, UNANSWERED):
                member.withheld[seat] = "refused_elsewhere"


def _codes_of(member: Member, choices: Choices) -> dict[int, str]:
    recorded = {seat: code for part in member.parts for seat, code in part.codes.items()}
    codes = {
        seat: choices.code_of(member.name, seat) or recorded.get(seat)
        for seat in member.seats_of_people
    }
    return {seat: code for seat, code in codes.items() if code}


def _withhold_by_answer(member: Member, choices: Choices) -> None:
    """Nobody is asked in a simulation."""
    answers: dict[int, str] = {}
    for part in member.parts:
        answers = (refusals_among(answers) if part.has_lost_entries else answers) | part.consents
    was_to_be_asked = not member.is_simulated and any(
        part.header.experiment.closing.consent for part in member.parts
    )
    for seat in member.seats_of_people:
        if answers.get(seat) == "no" or any(seat in part.withdrawn for part in member.parts):
            member.withheld.setdefault(seat, "refused")
        elif was_to_be_asked and seat not in answers and UNANSWERED not in choices.keep:
            member.withheld.setdefault(seat, UNANSWERED)
