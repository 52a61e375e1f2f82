"""What a cohort is made of: whole sessions, and the files and sessions that it leaves out."""

from dataclasses import dataclass, field
from pathlib import Path

from looprig.experiment.schema.file import ExperimentFile
from looprig.record.format.entries import Header
from looprig.record.outline import Outline


@dataclass
class Member:
    """A session, with a part for each time that it was resumed. Each step fills in some more.

    `codes` and `people` are by seat. A person is known by their code, or else by the task's number
    for them. `withheld` are the seats whose people are left out, with the reason.
    """

    parts: list[Outline]
    name: str = ""
    codes: dict[int, str] = field(default_factory=dict)
    people: dict[int, str] = field(default_factory=dict)
    withheld: dict[int, str] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        """That of its first file."""
        return self.parts[0].path

    @property
    def header(self) -> Header:
        """That of its first file."""
        return self.parts[0].header

    @property
    def experiment(self) -> ExperimentFile:
        """As its first file has it."""
        return self.header.experiment

    @property
    def is_simulated(self) -> bool:
        """Whether it was made by `simulate`."""
        return any(part.header.mode == "simulated" for part in self.parts)

    @property
    def has_played(self) -> bool:
        """Whether it ever left the lobby."""
        return self.header.resumes is not None or any(part.has_played for part in self.parts)

    @property
    def seats_of_people(self) -> list[int]:
        """The seats that a person was to take, in any of its files."""
        return sorted({seat for part in self.parts for seat in part.header.experiment.people})


@dataclass(frozen=True)
class LeftOut:
    """`why` names no file, so that it can be shared. A `member` has trials to count."""

    path: Path
    reason: str
    why: str
    member: Member | None = None
