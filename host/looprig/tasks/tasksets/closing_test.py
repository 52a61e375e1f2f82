"""The questions at the end: which mappings came back, and which colour went with which."""

from dataclasses import dataclass
from typing import Annotated

from looprig import About, Random
from looprig.tasks.tasksets.design import MAPPINGS, Design, Mapping

_MAPPING_OF_ROLE = (0, 1, 2, 2)


@dataclass(frozen=True, slots=True)
class Question:
    """Without a colour, one mapping is rated from 1 (surely not recurrent) to 4 (surely).

    With one, the answer is the button below the mapping that went with it.
    """

    digits: Annotated[tuple[int, ...], About(longest=3)]
    mappings: Annotated[tuple[Annotated[Mapping, About(longest=3)], ...], About(longest=4)]
    colour: int | None


@dataclass(frozen=True, slots=True)
class Answer:
    """An answer in the closing test."""

    question: Annotated[str, About("`mapping` or `colour`")]
    mapping: Annotated[str, About("The digits' buttons, like `2 4 1`; for a colour, the true ones")]
    colour: Annotated[int | None, About("The colour that is asked about")]
    expected: Annotated[int, About("The right button")]
    answer: Annotated[int | None, About("The button that was pressed")]


def draw_questions(design: Design, random: Random) -> list[tuple[Question, Answer]]:
    """Each with the row that it will fill."""
    day = next((day for day in design.whole if day.kind != "open"), None)
    if day is None:
        return []
    recurrent = design.family[: 4 if day.kind == "four-recurrent" else 3]
    others = random.shuffled(mapping for mapping in MAPPINGS if mapping not in design.family)[
        : len(recurrent)
    ]
    questions = [
        (
            Question(day.digits, (mapping,), None),
            Answer("mapping", _text(mapping), None, 4 if mapping in recurrent else 1, None),
        )
        for mapping in random.shuffled([*recurrent, *others])
    ]
    for role in random.shuffled(range(4)) if day.kind == "cued" else ():
        colour, true = design.colour(role + 1), design.family[_MAPPING_OF_ROLE[role]]
        offered = tuple(random.shuffled(design.family))
        answer = Answer("colour", _text(true), colour, offered.index(true) + 1, None)
        questions.append((Question(day.digits, offered, colour), answer))
    return questions


def _text(mapping: Mapping) -> str:
    return " ".join(str(button + 1) for button in mapping)
