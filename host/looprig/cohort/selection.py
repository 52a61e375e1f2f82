"""Chooses the sessions that belong together, before any of their tables is made."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from looprig.cohort.choices import SIMULATED, UNANSWERED, Choices
from looprig.cohort.files import Files
from looprig.cohort.identity import consent
from looprig.cohort.identity.chains import whole_sessions
from looprig.cohort.identity.likeness import check_alike
from looprig.cohort.identity.people import check_stated_codes, identify
from looprig.cohort.members import LeftOut, Member
from looprig.errors import InputError
from looprig.record.outline import Outline


@dataclass
class Selection:
    """The sessions and the user's tables that are used, and all that is left out."""

    members: list[Member]
    tables: list[Path]
    left_out: list[LeftOut]

    @classmethod
    def of(cls, files: Files, choices: Choices) -> Self:
        """Raises InputError, with the way on, if it is unclear who is who or what may be pooled."""
        members, left_out = whole_sessions([Outline.read(path) for path in files.sessions])
        check_stated_codes(members, choices)
        consent.withhold_the_unwilling(members, choices)
        selection = cls(members, files.tables, [*files.left_out, *left_out])
        if not choices.every_task:
            selection._keep_to(files.task(choices.task), files)
        if any(member.has_played for member in selection.members):
            selection._leave_out(
                "not_started", "never left the lobby", lambda member: not member.has_played
            )
        has_real_data = files.tables or not all(member.is_simulated for member in selection.members)
        if has_real_data and SIMULATED not in choices.keep:
            why = f"is a simulation among real data; --keep {SIMULATED} pools it"
            selection._leave_out(SIMULATED, why, lambda member: member.is_simulated)
        selection._leave_out_the_emptied()

        identify(selection.members, choices)
        by_task: dict[str, list[Member]] = defaultdict(list)
        for member in selection.members:
            by_task[member.experiment.task].append(member)
        for alike in by_task.values():
            check_alike(alike, choices.may_differ, files.named == files.sessions.keys())
        return selection

    def _keep_to(self, task: str, files: Files) -> None:
        for member in self.members:
            if member.experiment.task != task and member.path in files.named:
                found = member.experiment.task
                raise InputError(
                    f"{member.path}: is a session of {found}, not of {task}; leave it out"
                )
        for other in sorted({member.experiment.task for member in self.members} - {task}):
            why = f"is a session of {other}, not of {task}"
            self._leave_out(
                "other_task", why, lambda member, other=other: member.experiment.task == other
            )

    def _leave_out_the_emptied(self) -> None:
        """A session goes as a whole if none of its people is left."""

        def has_nobody_left(member: Member) -> bool:
            return bool(member.withheld) and set(member.withheld) >= set(member.seats_of_people)

        why = f"has nobody who has answered the question of consent with yes; {consent.WAY_ON}"
        self._leave_out(
            UNANSWERED,
            why,
            lambda member: has_nobody_left(member) and UNANSWERED in member.withheld.values(),
        )
        self._leave_out(
            "refused", "has nobody who has agreed to the use of their data", has_nobody_left
        )

    def _leave_out(self, reason: str, why: str, applies: Callable[[Member], bool]) -> None:
        self.left_out += (
            LeftOut(member.path, reason, why, member) for member in self.members if applies(member)
        )
        self.members = [member for member in self.members if not applies(member)]
