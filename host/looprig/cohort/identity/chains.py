"""Makes whole sessions of files: each file counts once, and a resumed session is one."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from looprig.cohort.members import LeftOut, Member
from looprig.errors import InputError
from looprig.files import as_text
from looprig.record.outline import Outline


def whole_sessions(outlines: Sequence[Outline]) -> tuple[list[Member], list[LeftOut]]:
    """In the order of their groups, and then of their starts.

    Whoever was redacted from any copy of any part is withheld from all of it.
    """
    copies: dict[Hashable, list[Outline]] = defaultdict(list)
    for outline in outlines:
        copies[_identity(outline)].append(outline)
    parts: list[Outline] = []
    left_out: list[LeftOut] = []
    for alike in copies.values():
        # The fullest, and of those the one with the plainest name.
        best, *others = sorted(
            alike, key=lambda outline: (-outline.entries, len(outline.path.name), outline.path)
        )
        left_out += (
            LeftOut(other.path, "copy", "is a copy of another file, which counts")
            for other in others
        )
        if best.header.resumes is not None and not best.has_taken_over:
            why = "is a resumption that broke off before it had taken over"
            left_out.append(LeftOut(best.path, "broken_resumption", why))
        else:
            parts.append(best)

    members = _chained(parts)
    for member in members:
        every_copy = (copy for part in member.parts for copy in copies[_identity(part)])
        member.withheld = {seat: "redacted" for copy in every_copy for seat in copy.header.redacted}
    uses = Counter(member.path.stem for member in members)
    for member in members:
        is_unique = uses[member.path.stem] == 1
        member.name = as_text(member.path.stem if is_unique else member.path)
    return sorted(members, key=_place), left_out


def _identity(outline: Outline) -> Hashable:
    """Simulations that run side by side can start in one tick of the clock."""
    header, place = outline.header, outline.header.experiment.allocation
    return header.started_unix_ns, header.started_ns, header.mode, place and place.group


def _chained(parts: Sequence[Outline]) -> list[Member]:
    sequels: dict[int, Outline] = {}
    for part in (part for part in parts if part.header.resumes is not None):
        other = sequels.setdefault(part.header.resumes or 0, part)
        if other is not part:
            raise InputError(
                f"{other.path} and {part.path} both continue the same session; keep the one that "
                "counts, and move the other elsewhere"
            )
    starts = {part.header.started_unix_ns for part in parts}
    members = [Member([part]) for part in parts if part.header.resumes not in starts]
    for member in members:
        while sequel := sequels.pop(member.parts[-1].header.started_unix_ns, None):
            member.parts.append(sequel)
    return members


def _place(member: Member) -> tuple[int, int]:
    place = member.experiment.allocation
    return place.group if place else 0, member.header.started_unix_ns
