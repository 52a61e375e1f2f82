"""Reads the declaration of a task's table from the dataclass of its rows."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, fields
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from looprig.engine.values import UnstorableError, can_store
from looprig.tables.columns import Column, Role, Table, ValueType

_VALUE_TYPES: list[tuple[set[type], ValueType]] = [
    ({bool}, "truth"),
    ({int}, "integer"),
    ({int, float}, "number"),
    ({str}, "text"),
]


@dataclass(frozen=True)
class About:
    """Describes a column of a task's table: `wait_s: Annotated[float, About("The wait", "s")]`.

    `meaning` and `unit` go into an export's data dictionary.
    `is_seat` says that it holds the number of the seat whose row this is. An integer called
    `seat` does so unless it says otherwise.
    `is_key` marks the columns that together identify a row. A resumed task may emit a row with a
    key again; it then stands once.
    `tells_of_others` says that it can show what another player did, as a shared cursor does. A
    redacted copy has such columns empty. That is the default for all but a trial's plan, the
    seat and the key.
    `longest` is for a list in a view: the most items that an environment's observation must hold.
    """

    meaning: str = ""
    unit: str = ""
    is_seat: bool | None = None
    is_key: bool = False
    tells_of_others: bool | None = None
    longest: int = 0


def declare_table(name: str, row: type) -> Table:
    """Raises UnstorableError if a column has a type whose values could not be read back."""
    columns: list[Column] = []
    key: list[str] = []
    for field in fields(row):
        annotation = resolved_annotation(row, field.name, field.type)
        about = next(descriptions_in(annotation), About())
        for kind in _every_type(annotation):
            if not can_store(kind):
                raise UnstorableError(
                    f"{row.__name__}.{field.name} has a {kind.__name__}, which cannot be recorded; "
                    "use numbers, text and lists"
                )
        columns.append(declare_column(name, field.name, _value_type(annotation), about))
        if about.is_key:
            key.append(field.name)
    return Table(_first_sentence(row), tuple(columns), tuple(key))


def declare_column(table: str, name: str, value_type: ValueType, about: About) -> Column:
    """A column of a task's table, with defaults for what its `About` leaves open."""
    is_seat = about.is_seat
    if is_seat is None:
        is_seat = name == "seat" and value_type in ("integer", "any")
    tells_of_others = about.tells_of_others
    if tells_of_others is None:
        tells_of_others = not (table == "trials" or is_seat or about.is_key)
    role = Role.SEAT if is_seat else Role.VALUE
    return Column(
        name, value_type, str(about.meaning), str(about.unit), role, True, tells_of_others
    )


def resolved_annotation(owner: Any, name: str, annotation: object) -> Any:
    """An annotation may be text, and may name what exists only for a type checker."""
    holder = type("Holder", (), {"__annotations__": {name: annotation}})
    module = sys.modules.get(owner.__module__)
    try:
        return get_type_hints(holder, vars(module) if module else {}, include_extras=True)[name]
    except (NameError, SyntaxError, TypeError, AttributeError):
        return Any


def descriptions_in(annotation: Any) -> Iterator[About]:
    """The outermost first."""
    if get_origin(annotation) is Annotated:
        yield from (extra for extra in get_args(annotation)[:0:-1] if isinstance(extra, About))
    elif get_origin(annotation) in (Union, UnionType):
        for member in get_args(annotation):
            yield from descriptions_in(member)


def _alternatives(annotation: Any) -> Iterator[Any]:
    """The members of a union, without their annotations."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        yield from _alternatives(arguments[0])
    elif origin in (Union, UnionType):
        for member in arguments:
            yield from _alternatives(member)
    elif origin is Literal:
        yield from map(type, arguments)
    else:
        yield annotation


def _every_type(annotation: Any) -> Iterator[type]:
    """Also those of a container's members."""
    for alternative in _alternatives(annotation):
        kind = get_origin(alternative) or alternative
        if isinstance(kind, type) and kind is not Any and not getattr(kind, "_is_protocol", False):
            yield kind
        if not hasattr(kind, "tolist"):
            for member in get_args(alternative):
                yield from _every_type(member)


def _value_type(annotation: Any) -> ValueType:
    kinds = [kind for kind in _alternatives(annotation) if kind is not NoneType]
    for allowed, value_type in _VALUE_TYPES:
        if kinds and all(isinstance(kind, type) and kind in allowed for kind in kinds):
            return value_type
    return "any"


def _first_sentence(row: type) -> str:
    """A dataclass without a docstring is given its signature as one."""
    text = " ".join((row.__doc__ or "").split())
    return "" if text.startswith(f"{row.__name__}(") else text.partition(". ")[0].rstrip(".")
