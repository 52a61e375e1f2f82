"""The tables of an experiment file about its place in a study, and about its subjects."""

import re
from datetime import date
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from looprig.engine.task import Settings
from looprig.experiment.schema.values import ShortText

TrialFlag = Literal[
    "unfinished", "gap", "stand_in", "skipped", "anticipated", "unseen", "debriefed",
    "paused", "dropout", "late_presses", "late_samples", "dropped_frames", "missed_outputs",
]  # fmt: skip


def _lowest_first(ends: list[float]) -> list[float]:
    if ends[0] > ends[1]:
        raise ValueError("give the lowest value first")
    return ends


_Range = Annotated[list[float], Field(min_length=2, max_length=2), AfterValidator(_lowest_first)]


class AllocationTable(Settings):
    """Its place in a study, which fills this in. `take` counts the group's runs.

    `varies` are the settings that any of the study's conditions sets. Format 1 does not say.
    """

    study: str
    group: int = Field(ge=1)
    condition: str
    take: int = Field(default=1, ge=1)
    measure: str | None = None
    varies: list[str] | None = None

    def code_of(self, seat: int) -> str:
        """A later take may have other people, and so it has other codes."""
        take = f"t{self.take}" if self.take > 1 else ""
        return f"g{self.group:02}{take}s{seat}"


class ExclusionsTable(Settings):
    """What analyses are to leave out, stated beforehand.

    `trials` and `keep` add to the task's own reasons, and take from them. `within` has a range for
    columns of the trials. `least_trials` and the ranges of `measures` are for whole sessions.
    """

    trials: list[TrialFlag] = Field(default=[])
    keep: list[TrialFlag] = Field(default=[])
    within: dict[str, _Range] = Field(default={})
    least_trials: int = Field(default=0, ge=0)
    measures: dict[str, _Range] = Field(default={})


def _latin(species: str) -> str:
    if not re.fullmatch(r"[A-Z][a-z]+( [a-z]+){1,2}", species):
        raise ValueError(f'write the Latin name, like "Mus musculus", and not {species!r}')
    return species


class SubjectTable(Settings):
    """The sexes are NWB's: female, male, unknown and other."""

    species: Annotated[ShortText, AfterValidator(_latin)] | None = None
    sex: Literal["F", "M", "U", "O"] | None = None
    born: Annotated[date, Field(strict=False, ge=date(1900, 1, 1))] | None = None
