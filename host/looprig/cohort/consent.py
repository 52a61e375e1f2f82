"""Finds the people whose data may not be used."""

from looprig.cohort.choices import UNANSWERED, Choices
from looprig.cohort.members import Member

WHY = {
    "refused": "has not agreed to the use of their data",
    UNANSWERED: "has not answered the question of consent",
    "redacted": "has been redacted",
}
WAY_ON = (
    "if the session was resumed, name its folder; if they agreed otherwise, add --keep unanswered"
)


def withhold_the_unwilling(member: Member, choices: Choices) -> None:
    """Nobody is asked in a simulation."""
    answers = {seat: answer for part in member.parts for seat, answer in part.consents.items()}
    was_to_be_asked = not member.is_simulated and any(
        part.header.experiment.closing.consent for part in member.parts
    )
    for seat in member.seats_of_people:
        if answers.get(seat) == "no":
            member.withheld.setdefault(seat, "refused")
        elif was_to_be_asked and seat not in answers and UNANSWERED not in choices.keep:
            member.withheld.setdefault(seat, UNANSWERED)
