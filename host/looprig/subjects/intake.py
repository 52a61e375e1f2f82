"""How much liquid a session's subjects have had today, against the day's limits."""

from collections.abc import Iterable
from typing import Self

from msgspec import Struct

from looprig.session.parts.rewards import ROUNDING_ML
from looprig.subjects.ledger import Ledger
from looprig.subjects.subject import Subject


class Intake(Struct, frozen=True):
    """`totals_ml` has each subject with their total, the one who has had most first."""

    totals_ml: list[tuple[Subject, float]]
    least_ml: float
    cap_ml: float

    @classmethod
    def count(
        cls, ledger: Ledger, subjects: Iterable[Subject], least_ml: float, cap_ml: float
    ) -> Self:
        """Reads today's totals from the ledger. The subject that has had most comes first."""
        totals_ml = [(subject, ledger.given_ml(subject)) for subject in subjects]
        return cls(sorted(totals_ml, key=lambda total: -total[1]), least_ml, cap_ml)

    def recounted(self, ledger: Ledger) -> Self:
        """The same, as the ledger has it now."""
        subjects = (subject for subject, _ in self.totals_ml)
        return self.count(ledger, subjects, self.least_ml, self.cap_ml)

    @property
    def given_ml(self) -> float:
        """To the one who has had most."""
        return self.totals_ml[0][1]

    def describe_cap(self) -> str:
        """Says how much of the cap the subject that has had most has had."""
        subject, ml = self.totals_ml[0]
        text = f"{subject.name} has had {ml:.4g} of {self.cap_ml:g} ml today"
        if subject.has_code:
            return text
        return f'{text}; if this is another subject, give its seat a code, like participant = "m1"'

    def describe_lack(self) -> str:
        """Of the one who has had least. It is empty if that is enough."""
        subject, ml = self.totals_ml[-1]
        if ml >= self.least_ml - ROUNDING_ML:
            return ""
        return f"{subject.name} has had {ml:.4g} ml today, and needs {self.least_ml - ml:.3g} more"
