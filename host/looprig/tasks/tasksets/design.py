"""Which schedules, digits, mappings and colours a participant meets, balanced by their number."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from looprig import Settings

Mapping = tuple[int, ...]
"""The correct button for each of the three digits, from 0."""

MAPPINGS: list[Mapping] = list(permutations(range(4), 3))
Kind = Literal["recurrent", "open", "four-recurrent", "cued", "transfer"]
_ODD, _EVEN, _FIRST = (1, 3, 5), (2, 4, 6), (1, 2, 3)


def are_disjoint(one: Mapping, other: Mapping) -> bool:
    """Whether two mappings give a different button for every digit."""
    return all(a != b for a, b in zip(one, other, strict=True))


@cache
def families() -> list[tuple[Mapping, ...]]:
    """All groups of four mappings of which no two agree on any digit."""
    return [
        family
        for family in combinations(MAPPINGS, 4)
        if all(are_disjoint(*pair) for pair in combinations(family, 2))
    ]


@dataclass(frozen=True)
class Day:
    """One day of the experiment: its kind of schedule, and its digits."""

    number: int
    kind: Kind
    digits: tuple[int, ...]


class Design(Settings):
    """The settings that choose the experiment, the day and the participant's balancing."""

    schedule: Literal["experiment-1", "experiment-2"] | Kind = "experiment-1"
    day: Literal[1, 2, "both"] = 1
    participant: Annotated[int, Field(ge=0, le=1_000_000)] = 0

    @model_validator(mode="after")
    def _has_that_day(self) -> Self:
        if self.day == "both" and not self.schedule.startswith("experiment"):
            raise ValueError(f'{self.schedule} has one day; use an experiment for day = "both"')
        return self

    @property
    def whole(self) -> list[Day]:
        """The days of the experiment, of which a session may be only one."""
        if self.schedule in ("experiment-2", "transfer"):
            return [Day(1, "cued", _FIRST), Day(2, "transfer", _FIRST)]
        digits = (_ODD, _EVEN) if self.participant // 2 % 2 == 0 else (_EVEN, _ODD)
        if self.schedule == "experiment-1":
            first = self.participant % 2
            kinds: tuple[Kind, Kind] = ("open", "recurrent") if first else ("recurrent", "open")
            return [Day(n + 1, kinds[n], digits[n]) for n in range(2)]
        number = 2 if self.day == 2 else 1
        return [
            Day(number, self.schedule, _FIRST if self.schedule == "cued" else digits[number - 1])
        ]

    @property
    def days(self) -> list[Day]:
        """The days that this session plays."""
        wanted = 2 if self.schedule == "transfer" else self.day
        return [day for day in self.whole if wanted in (day.number, "both")]

    @property
    def family(self) -> tuple[Mapping, ...]:
        """A, B, C and D. Any 24 participants in a row from 0 or 24 and so on meet every family."""
        rounds, place = divmod(self.participant, 24)
        return list(permutations(families()[(place + rounds) % 24]))[
            (7 * place + rounds // 24) % 24
        ]

    def colour(self, role: int) -> int:
        """Which of the seven colours has one of the paper's roles. Both count from 1."""
        return (role - 1 + self.participant) % 7 + 1
