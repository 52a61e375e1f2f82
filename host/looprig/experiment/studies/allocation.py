"""Allots a study's groups to conditions and its agents to seats, and keeps that plan in a table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from looprig.core.random import Random
from looprig.errors import InputError, choices
from looprig.experiment.studies.study import Group, Study
from looprig.tables.reader import read_table
from looprig.tables.writer import write_table

COLUMNS = ["group", "condition", "seed", "agent_seats"]


def allot(study: Study, seed: int) -> Iterator[Group]:
    """Every round has each condition once, so a study that stops early is still balanced.

    Agents go to the seats that have had the fewest: in their condition, and then in all.
    """
    random, numbers = Random(seed, "allocation"), count(1)
    in_condition, in_all = Counter[tuple[str, int]](), Counter[int]()
    while True:
        for name in random.shuffled(study.conditions):
            seats = random.shuffled(study.open_seats)
            seats.sort(key=lambda seat, name=name: (in_condition[name, seat], in_all[seat]))
            chosen = sorted(seats[: study.conditions[name].agents])
            in_condition.update((name, seat) for seat in chosen)
            in_all.update(chosen)
            yield Group(next(numbers), name, random.below(10**9), tuple(chosen))


def plan_path(study: Study) -> Path:
    """The plan lies beside the study file."""
    return study.path.with_suffix(".plan.csv")


def as_row(group: Group) -> list[object]:
    """A group as a row of the plan."""
    return [group.number, group.condition, group.seed, " ".join(map(str, group.agent_seats))]


def write_plan(study: Study, groups: Sequence[Group]) -> None:
    """Writes the study's plan."""
    write_table(plan_path(study), COLUMNS, map(as_row, groups))


def read_plan(study: Study) -> dict[int, Group]:
    """The planned groups, by their numbers. Raises InputError if the plan is wrong or missing."""
    if not plan_path(study).exists():
        raise InputError(f"{study.path}: has no plan yet; run: looprig study plan {study.path}")
    table, groups = read_table(plan_path(study), COLUMNS), dict[int, Group]()
    rows = zip(
        table.numbers("group"), table.columns["condition"], table.numbers("seed"), strict=True
    )
    for row, (number, name, seed) in enumerate(rows):
        if number < 1 or number % 1 or number in groups:
            raise table.error(row, "group", "give each group a whole number of its own, from 1")
        if name not in study.conditions:
            raise table.error(row, "condition", choices(name, study.conditions))
        if not 0 <= seed < 1e15 or seed % 1:
            raise table.error(row, "seed", "use a whole number of up to 15 digits")
        words, wanted = table.columns["agent_seats"][row].split(), study.conditions[name].agents
        seats = [seat for seat in study.open_seats if str(seat) in words]
        if not len(seats) == len(words) == wanted:
            raise table.error(row, "agent_seats", f"{name} needs {wanted} of the people's seats")
        groups[int(number)] = Group(int(number), name, int(seed), tuple(seats))
    return groups
