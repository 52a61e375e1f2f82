"""What the user has decided about a cohort, beyond what its records say."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from looprig.analysis.exclusions import FLAGS, OUT_OF_RANGE, TOO_FEW_TRIALS
from looprig.errors import InputError, choices

SIMULATED, UNANSWERED = "simulated", "unanswered"
_CODE = re.compile(r"(?P<session>.+?)(?:\.mcap)?(?::(?P<seat>\d{1,3}))?=(?P<code>[^=]+)", re.DOTALL)


@dataclass(frozen=True)
class Choices:
    """`codes` are by session and seat. Without a seat, the session has only one person.

    `task` is the one to take, and otherwise the commonest. With `every_task`, all are taken.
    """

    task: str | None = None
    every_task: bool = False
    may_differ: frozenset[str] = frozenset()
    keep: frozenset[str] = frozenset()
    codes: Mapping[tuple[str, int | None], str] = field(default_factory=dict)

    @classmethod
    def parse(
        cls,
        task: str | None,
        may_differ: Sequence[str] | None,
        keep: Sequence[str] | None,
        codes: Sequence[str] | None,
    ) -> Self:
        """Takes the options of a command."""
        reasons = (*FLAGS, OUT_OF_RANGE, TOO_FEW_TRIALS, SIMULATED, UNANSWERED)
        for reason in _words(keep) - set(reasons):
            raise InputError(
                f"--keep {reason}: is nothing that can be kept; {choices(reason, reasons)}"
            )
        stated: dict[tuple[str, int | None], str] = {}
        for text in codes or ():
            if not (found := _CODE.fullmatch(text)):
                raise InputError(
                    f"--code {text}: write it like monday=P07, or monday:3=P07 for seat 3"
                )
            seat = int(found["seat"]) if found["seat"] else None
            stated[found["session"], seat] = found["code"].strip()
        return cls(task, False, _words(may_differ), _words(keep), stated)

    def code_of(self, session: str, seat: int) -> str | None:
        """The code that `--code` gives to this seat, or to its whole session."""
        return self.codes.get((session, seat), self.codes.get((session, None)))


def _words(options: Sequence[str] | None) -> frozenset[str]:
    return frozenset(word.strip() for option in options or () for word in option.split(","))
