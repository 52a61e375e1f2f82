"""Finds who is who in users' own tables, where one person may stand in several files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from looprig.analysis.data import Data
from looprig.errors import InputError
from looprig.files import as_text
from looprig.tables.labels import likeness

Found = tuple[Path, Data]


def one_for_each_person(found: Sequence[Found], sessions: Sequence[Data]) -> list[Data]:
    """A name in two files is one person, if their trials go on from the one file into the other."""
    in_sessions = {
        likeness(name): data for data in sessions for name in (data.name, *data.people.values())
    }
    people: dict[object, list[Found]] = {}
    for path, data in found:
        if session := in_sessions.get(likeness(data.name)):
            raise InputError(
                f"{path}: {data.name} is also in the session {session.name}, and would count "
                "twice; leave one of them out"
            )
        who = likeness(data.name) if data.people else path
        people.setdefault(who, []).append((path, data))
    merged = [(parts[0][0], _merged(parts)) for parts in people.values()]
    uses = Counter(data.name for _, data in merged)
    return [
        replace(data, name=as_text(f"{path}: {data.name}"), people={})
        if uses[data.name] > 1
        else data
        for path, data in merged
    ]


def _merged(parts: Sequence[Found]) -> Data:
    first_path, first = parts[0]
    if len(parts) == 1:
        return first
    for path, data in parts:
        if data.name != first.name:
            raise InputError(
                f"{path} has {data.name!r} and {first_path} has {first.name!r}, so it is unclear "
                "whether that is one person or two; spell them alike or apart"
            )
    *within, trial = first.order
    trials = pd.concat([data.trials for _, data in parts]).sort_values(
        [*first.order], ignore_index=True
    )
    steps = trials.groupby(["participant", *within])[trial].diff().dropna()
    if (steps != 1).any():
        files = " and ".join(str(path) for path, _ in parts)
        problem = "the same trials" if (steps == 0).any() else "trials that do not follow on"
        raise InputError(
            f"{files} have {problem} for {first.name!r}, so it is unclear whether that is one "
            "person; name two people apart, number one's trials through, or leave out a copy"
        )
    return replace(first, tables={"trials": trials})
