"""Checks what a user's task declares, so that no session is run whose record could not be read."""

import inspect
from collections.abc import Collection, Mapping
from dataclasses import is_dataclass
from typing import Any

from pydantic import BaseModel

from looprig.engine.declarations import declare_table
from looprig.engine.task import Task
from looprig.engine.values import UnstorableError, is_text
from looprig.errors import InputError, choices
from looprig.tables import catalogue
from looprig.tables.columns import Role

_OF_EVERY_TABLE = (catalogue.TIME.name, "error_s", catalogue.ATTEMPT.name, catalogue.PRACTICE.name)


def check_task(name: str, task: type[Task[Any, Any]]) -> None:
    """Raises InputError, with the declaration that is wrong and an example of a right one."""
    if missing := sorted(task.__abstractmethods__):
        raise InputError(f"{name} needs the method {' and '.join(missing)}")
    for attribute, (is_right, example) in _forms(task).items():
        if not is_right:
            found = getattr(task, attribute)
            raise InputError(f"{name}: {attribute} is {found!r}; write it like {example}")
    if task.is_four_way and not task.stick:
        raise InputError(f'{name}: is_four_way needs a stick; add stick = "stick"')
    names = [*task.signals, *task.channels, *task.outputs]
    for twice in (name for name in names if names.count(name) > 1):
        raise InputError(
            f"{name}: two of its signals, channels and outputs are {twice!r}; rename one"
        )
    measures = inspect.getattr_static(task, "measures")
    if inspect.isfunction(measures) and len(inspect.signature(measures).parameters) == 2:
        raise InputError(f"{name}: measures takes no self; write @staticmethod above it")
    known = task.settings_type.model_fields
    for setting in task.varying_settings:
        if setting not in known:
            raise InputError(f"{name}: varying_settings has {setting!r}; {choices(setting, known)}")
    _check_tables(name, task.tables)


def _forms(task: type[Task[Any, Any]]) -> dict[str, tuple[bool, str]]:
    """For each declaration: whether it has the right form, and an example of that."""
    settings, counts = task.settings_type, task.seat_counts
    return {
        "settings_type": (
            isinstance(settings, type) and issubclass(settings, BaseModel),
            "settings_type = MySettings, a subclass of looprig.Settings",
        ),
        "seat_counts": (
            isinstance(counts, range | tuple | list) and len(counts) > 0 and type(counts[0]) is int,
            "seat_counts = range(1, 2)",
        ),
        "buttons": (
            _are_names(task.buttons) and not isinstance(task.buttons, set | frozenset),
            'buttons = ("press",), with each name once',
        ),
        "stick": (not task.stick or is_text(task.stick), 'stick = "stick"'),
        "events": (_are_names(task.events), 'events = ("cue",), with each name once'),
        "signals": (_are_names(task.signals), 'signals = ("beam",), with each name once'),
        "channels": (_are_names(task.channels), 'channels = ("force",), with each name once'),
        "outputs": (_are_names(task.outputs), 'outputs = ("light",), with each name once'),
        "instructions": (is_text(task.instructions), 'instructions = "Press the button."'),
        "varying_settings": (_are_names(task.varying_settings), 'varying_settings = ("day",)'),
        "natural_step_s": (
            isinstance(task.natural_step_s, int | float) and task.natural_step_s > 0,
            "natural_step_s = 0.1",
        ),
        "full_deflection_cm": (
            isinstance(task.full_deflection_cm, int | float) and task.full_deflection_cm > 0,
            "full_deflection_cm = 10",
        ),
    }


def _are_names(names: object) -> bool:
    if isinstance(names, str) or not isinstance(names, Collection):
        return False
    return all(is_text(name) and name for name in names) and len(set(names)) == len(names)


def _check_tables(name: str, rows: object) -> None:
    if not (
        isinstance(rows, Mapping)
        and _are_names(rows)
        and {"trials", "outcomes"} <= set(rows)
        and all(isinstance(row, type) and is_dataclass(row) for row in rows.values())
    ):
        raise InputError(
            f'{name} needs tables, with a name and a dataclass each, and among them "trials" and '
            '"outcomes"'
        )
    try:
        tables = {table: declare_table(table, row) for table, row in rows.items()}
    except UnstorableError as error:
        raise InputError(f"{name}: {error}") from None

    for column in set(tables["trials"].names) & set(tables["outcomes"].names):
        raise InputError(
            f"{name}: both its plan and its outcome have {column}, and they share a row; rename one"
        )
    of_trials = [*tables["trials"].names, *tables["outcomes"].names]
    of_trials += [column.name for column in catalogue.OF_TRIALS]
    taken = [column for column in of_trials if of_trials.count(column) > 1]
    taken += [table for table in tables if table in catalogue.TABLES]
    for table, declared in tables.items():
        taken += [column for column in declared.names if column in _OF_EVERY_TABLE]
        if len(declared.names_of(Role.SEAT)) > 1:
            raise InputError(f"{name}: a row of {table} can belong to only one seat")
    if taken:
        raise InputError(f"{name}: the record already has a table or column {taken[0]}; rename it")
