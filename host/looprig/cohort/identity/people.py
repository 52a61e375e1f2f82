"""Decides who sat in each seat of each session. Where that is unclear, it refuses."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from looprig.cohort.choices import Choices
from looprig.cohort.members import Member
from looprig.errors import InputError, choices
from looprig.tables.labels import likeness


@dataclass
class _Sitting:
    """One person in one session. If the user has stated their code, it is never in doubt."""

    member: Member
    seat: int
    code: str | None
    is_stated: bool

    @property
    def number(self) -> object:
        """A task for one may number its participants, in a setting of that name."""
        experiment = self.member.experiment
        is_alone = len(experiment.seat_tables) == 1
        return experiment.settings.get("participant") if is_alone else None

    @property
    def has_planned_code(self) -> bool:
        """A study gives such a code to whoever comes, so it is good for one session only."""
        place = self.member.experiment.allocation
        return bool(place and not self.is_stated and self.code == place.code_of(self.seat))

    @property
    def option(self) -> str:
        seat = f":{self.seat}" if len(self.member.seats_of_people) > 1 else ""
        return "--code " + shlex.quote(f"{self.member.name}{seat}=CODE")


@dataclass(frozen=True)
class _Doubt:
    one: _Sitting
    other: _Sitting
    why: str


def identify(members: Sequence[Member], decided: Choices) -> None:
    """Fills in each member's `codes` and `people`."""
    sittings = [sitting for member in members for sitting in _sittings(member, decided)]
    _tell_simulations_apart(sittings)
    _refuse_doubts(_doubts_of_codes([sitting for sitting in sittings if sitting.code]))
    numbered = _grouped(
        (sitting for sitting in sittings if sitting.number is not None),
        lambda sitting: (sitting.member.experiment.task, repr(sitting.number)),
    )
    for sitting in sittings:
        if sitting.code:
            sitting.member.codes[sitting.seat] = sitting.member.people[sitting.seat] = sitting.code
    for alike in numbered:
        _identify_by_number(alike)


def check_stated_codes(members: Sequence[Member], decided: Choices) -> None:
    """Raises InputError for a `--code` that does not fit the sessions and their seats."""
    by_name = {member.name: member for member in members}
    for name, seat in decided.codes:
        if name not in by_name:
            raise InputError(f"--code {name}: there is no such session; {choices(name, by_name)}")
        seats = by_name[name].seats_of_people
        if seat not in seats and not (seat is None and len(seats) == 1):
            listed = ", ".join(map(str, seats)) or "none"
            raise InputError(
                f"--code {name}: add a person's seat, like {name}:0; they are {listed}"
            )


def _sittings(member: Member, decided: Choices) -> Iterator[_Sitting]:
    for seat in member.seats_of_people:
        if seat in member.withheld:
            continue
        stated = decided.code_of(member.name, seat)
        sitting = _Sitting(member, seat, stated, stated is not None)
        if not stated:
            sitting.code = _recorded_code(sitting)
        yield sitting


def _recorded_code(sitting: _Sitting) -> str | None:
    """The console corrects a code. Another in a resumption's file may be another person's."""
    code, seat = None, sitting.seat
    for part in sitting.member.parts:
        is_typed = seat in dict(part.typed_codes)
        if code and not is_typed and part.codes.get(seat, code) != code:
            raise InputError(
                f"{sitting.member.path} has the code {code!r} in seat {seat}, but {part.path}, "
                f"which continues it, has {part.codes[seat]!r}; if that is one person, say who "
                f"with {sitting.option}, and otherwise take each file on its own"
            )
        code = part.codes.get(seat, None if is_typed else code)
    return code


def _tell_simulations_apart(sittings: Sequence[_Sitting]) -> None:
    """A group that is simulated again has other players, as a later take has."""
    taken = {sitting.code for sitting in sittings if not sitting.member.is_simulated}
    for sitting in sittings:
        place = sitting.member.experiment.allocation
        if place and sitting.member.is_simulated and sitting.has_planned_code:
            while sitting.code in taken:
                place = place.model_copy(update={"take": place.take + 1})
                sitting.code = place.code_of(sitting.seat)
            taken.add(sitting.code)


def _doubts_of_codes(sittings: Sequence[_Sitting]) -> Iterator[_Doubt]:
    for alike in _grouped(sittings, lambda sitting: likeness(sitting.code or "")):
        together = {
            frozenset((one.code, other.code))
            for one, other in combinations(alike, 2)
            if one.member is other.member
        }
        for one, other in combinations(alike, 2):
            if one.code == other.code:
                yield from _doubts_of_same_code(one, other)
            elif frozenset((one.code, other.code)) not in together:
                yield _Doubt(
                    one,
                    other,
                    f"have the codes {one.code!r} and {other.code!r}, which are much alike",
                )


def _doubts_of_same_code(one: _Sitting, other: _Sitting) -> Iterator[_Doubt]:
    code, members = one.code, (one.member, other.member)
    if one.member is other.member:
        raise InputError(
            f"{one.member.path}: seats {one.seat} and {other.seat} both have the code {code!r}; "
            f"correct one with {other.option}"
        )
    is_a_piece = any(member.header.resumes is not None for member in members)
    if one.has_planned_code and other.has_planned_code and not is_a_piece:
        yield _Doubt(one, other, f"were both given the code {code!r} by their study")
    if _overlap(*members):
        yield _Doubt(one, other, f"both have the code {code!r}, but ran at the same time")
    if one.number != other.number and one.member.experiment.task == other.member.experiment.task:
        yield _Doubt(
            one,
            other,
            f"both have the code {code!r}, but the numbers {one.number} and {other.number}",
        )


def _identify_by_number(alike: Sequence[_Sitting]) -> None:
    """Sittings with one number are one person's, unless their codes say that they are not.

    Two codes are clearly two people if both have played with the very same settings.
    """
    by_code = _grouped((sitting for sitting in alike if sitting.code), lambda sitting: sitting.code)
    for ones, others in combinations(by_code, 2):
        settings = [sitting.member.experiment.settings for sitting in ones]
        if not any(sitting.member.experiment.settings in settings for sitting in others):
            one, other = ones[0], others[0]
            codes = f"the codes {one.code!r} and {other.code!r}"
            why = f"are both of participant {one.number}, but have {codes}"
            _refuse_doubts([_Doubt(one, other, why)])
    for sitting in (sitting for sitting in alike if not sitting.code):
        if len(by_code) > 1:
            raise InputError(
                f"{sitting.member.path}: has no code, and several people were participant "
                f"{sitting.number}; say whose it is with {sitting.option}"
            )
        code = by_code[0][0].code if by_code else None
        if code:
            sitting.member.codes[sitting.seat] = code
        sitting.member.people[sitting.seat] = code or f"participant {sitting.number}"


def _refuse_doubts(doubts: Iterable[_Doubt]) -> None:
    """Names the first, and the options that settle all."""
    if unsettled := [
        doubt for doubt in doubts if not (doubt.one.is_stated and doubt.other.is_stated)
    ]:
        first = unsettled[0]
        options = dict.fromkeys(
            sitting.option for group in unsettled for sitting in (group.one, group.other)
        )
        raise InputError(
            f"{first.one.member.path} and {first.other.member.path} {first.why}, so it is unclear "
            f"whether that is one person or two; say who is who with {' '.join(options)}"
        )


def _overlap(one: Member, other: Member) -> bool:
    """A virtual clock starts at 0, and says nothing about when."""
    ones, others = (
        [
            (part.header.started_unix_ns, part.header.started_unix_ns + part.length_ns)
            for part in member.parts
            if part.header.started_ns
        ]
        for member in (one, other)
    )
    return any(start < to and since < end for start, end in ones for since, to in others)


def _grouped(
    sittings: Iterable[_Sitting], key: Callable[[_Sitting], Hashable]
) -> list[list[_Sitting]]:
    groups: dict[Hashable, list[_Sitting]] = defaultdict(list)
    for sitting in sittings:
        groups[key(sitting)].append(sitting)
    return list(groups.values())
