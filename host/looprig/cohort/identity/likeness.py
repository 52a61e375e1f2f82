"""Finds how sessions differ, and refuses to pool those that differ in what matters."""

import hashlib
import json
import reprlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from looprig.cohort.members import Member
from looprig.errors import InputError
from looprig.experiment.paradigm import find_paradigm, installed_tasks
from looprig.experiment.schema.file import GROUND_RULES
from looprig.experiment.schema.seats import SeatTable
from looprig.record.export.sharing import public_parameters

Facts = Mapping[str, Any]

_ONLY_LISTED = ("controllers", "reward.drop_ml", "session.on_dropout", "session.break_s")
_GROUPS_CONDITION = "group.condition"
_ABSENT = "not set"
_short = reprlib.Repr()
_short.maxstring = 400


def differences(members: Sequence[Member], is_shared: bool = False) -> list[Facts]:
    """For each session, those of its facts that are not the same in all."""
    every = [facts_of(member, is_shared) for member in members]
    keys = dict.fromkeys(key for facts in every for key in facts)
    differing = [key for key in keys if any(facts.get(key) != every[0].get(key) for facts in every)]
    return [{key: facts.get(key) for key in differing} for facts in every]


def check_alike(members: Sequence[Member], may_differ: Collection[str], are_named: bool) -> None:
    """Takes the sessions of one task. Naming files of models alone asks to compare those models."""
    free = {*_ONLY_LISTED, *may_differ, *(f"settings.{key}" for key in may_differ)}
    free |= {f"settings.{key}" for member in members for key in (*_varying(member), "participant")}
    is_for_one = all(len(member.experiment.seat_tables) == 1 for member in members)
    if (are_named or is_for_one) and not any(member.seats_of_people for member in members):
        free.add("players")

    if _GROUPS_CONDITION not in may_differ:
        _refuse_groups_with_two_conditions(members)

    by_condition: dict[str | None, list[Member]] = defaultdict(list)
    for member in members:
        place = member.experiment.allocation
        by_condition[place and place.condition].append(member)
    if None not in by_condition:
        for alike in by_condition.values():
            _refuse_difference(alike, free)
        free |= {"players", *(key for member in members for key in _set_by_conditions(member))}
    _refuse_difference(members, free)


def facts_of(member: Member, is_shared: bool = False) -> Facts:
    """All about a session that could make its results differ, by a key that the user can name."""
    experiment, place = member.experiment, member.experiment.allocation
    facts: dict[str, Any] = {
        "study": place and place.study,
        "study.measure": place and place.measure,
        "seats": len(experiment.seat_tables),
        "players": _players(experiment.seat_tables, is_shared),
        "controllers": _counted(
            table.source(seat).partition(":")[0] for seat, table in experiment.people.items()
        ),
        **{f"settings.{key}": value for key, value in experiment.settings.items()},
        **{f"session.{key}": getattr(experiment.session, key) for key in GROUND_RULES},
        "session.on_dropout": experiment.session.on_dropout,
        "session.break_s": experiment.session.break_s,
        "screen.instructions": experiment.screen.instructions,
        "language": experiment.language,
        "texts": experiment.texts,
        "before": [page.model_dump(exclude_defaults=True) for page in experiment.before],
        "screen.noise": experiment.screen.noise,
        "reward.drop_ml": experiment.reward and experiment.reward.drop_ml,
        "exclusions": experiment.exclusions.model_dump(exclude_defaults=True),
    }
    if member.is_simulated and experiment.people:
        stand_in = experiment.session.stand_in_in_words
        facts["session.stand_in"] = _model(
            stand_in, experiment.session.stand_in_parameters, is_shared
        )
    for file, text in member.header.sources.items():
        facts[f"code.{file}"] = hashlib.sha256(text.encode()).hexdigest()[:12]
    hashes = {
        name: digest[:12] for part in member.parts for name, digest in part.file_hashes.items()
    }
    if is_shared:
        return facts | ({"files": " ".join(sorted(hashes.values()))} if hashes else {})
    return facts | {f"file.{name}": sha256 for name, sha256 in hashes.items()}


def _refuse_difference(members: Sequence[Member], free: Collection[str]) -> None:
    """Blames a session that is not like most. A fact that only some have is no difference."""
    every = [facts_of(member) for member in members]
    for key in dict.fromkeys(key for facts in every for key in facts if key not in free):
        known = [
            (member, facts[key])
            for member, facts in zip(members, every, strict=True)
            if key in facts
        ]
        if all(value == known[0][1] for _, value in known):
            continue
        ((commonest, _),) = Counter(repr(value) for _, value in known).most_common(1)
        usual, expected = next(pair for pair in known if repr(pair[1]) == commonest)
        odd, found = next(pair for pair in known if pair[1] != expected)
        raise InputError(
            f"{odd.path}: {key} is {_shown(found)}, but {usual.path} has {_shown(expected)}, so "
            f"they cannot be pooled; move one of them elsewhere, or add --may-differ {key}"
        )


def _refuse_groups_with_two_conditions(members: Sequence[Member]) -> None:
    firsts: dict[tuple[str, int], tuple[Member, str]] = {}
    for member in members:
        if place := member.experiment.allocation:
            first, condition = firsts.setdefault(
                (place.study, place.group), (member, place.condition)
            )
            if condition != place.condition:
                raise InputError(
                    f"group {place.group} has the condition {condition} in {first.path}, but "
                    f"{place.condition} in {member.path}; move one of them elsewhere, or if these "
                    f"were other people, add --may-differ {_GROUPS_CONDITION}"
                )


def _varying(member: Member) -> Sequence[str]:
    """An installed task knows best. A user's own is not loaded, so its record has to say."""
    task = member.experiment.task
    if task in installed_tasks():
        return find_paradigm(task).task.varying_settings
    return member.header.varying_settings


def _set_by_conditions(member: Member) -> list[str]:
    place = member.experiment.allocation
    keys = member.experiment.settings if place is None or place.varies is None else place.varies
    return [f"settings.{key}" for key in keys]


def _players(tables: Sequence[SeatTable], is_shared: bool) -> str:
    """Without their order, since a study moves its models round the seats."""

    def player(table: SeatTable) -> str:
        if table.agent:
            timing = f" with the timing {table.timing.fingerprint}" if table.timing else ""
            sham = " with a sham" if table.sham else ""
            return _model(table.agent, table.parameters, is_shared) + timing + sham
        return "remote" if table.remote else "human"

    return _counted(map(player, tables))


def _model(name: str, parameters: Mapping[str, Any], is_shared: bool) -> str:
    parameters = public_parameters(parameters) if is_shared else parameters
    listed = ", ".join(f"{key}={json.dumps(value)}" for key, value in sorted(parameters.items()))
    return f"{name} ({listed})" if listed else name


def _counted(names: Iterable[str]) -> str:
    return "; ".join(f"{count} {name}" for name, count in sorted(Counter(names).items()))


def _shown(value: object) -> str:
    return _ABSENT if value is None else _short.repr(value)
