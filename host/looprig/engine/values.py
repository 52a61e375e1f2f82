"""Stores a task's values as JSON in such a way that they read back the same.

What JSON lacks is stored as an object with one key, which names the type: {"$float": "inf"}.
"""

import math
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

_MOST_BITS = 4096
_DEEPEST = 32
_NUMBERS = {int, float, bool}

# For each type: its key, how it becomes plainer values, and how it is made of them again.
_TAGGED: dict[type, tuple[str, Callable[[Any], Any], Callable[[Any], Any]]] = {
    float: ("$float", repr, float),
    tuple: ("$tuple", list, tuple),
    set: ("$set", lambda members: sorted(members, key=repr), set),
    frozenset: ("$frozenset", lambda members: sorted(members, key=repr), frozenset),
    Mapping: ("$dict", lambda mapping: [list(pair) for pair in mapping.items()], dict),
    bytes: ("$bytes", bytes.hex, bytes.fromhex),
    Decimal: ("$decimal", str, Decimal),
    UUID: ("$uuid", str, UUID),
    datetime: ("$datetime", datetime.isoformat, datetime.fromisoformat),
    date: ("$date", date.isoformat, date.fromisoformat),
    time: ("$time", time.isoformat, time.fromisoformat),
    timedelta: (
        "$timedelta",
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda parts: timedelta(*parts),
    ),
}
_MAKERS = {key: make for key, _, make in _TAGGED.values()}


class UnstorableError(TypeError):
    """A value could not be read back from a record."""


def can_store(kind: type) -> bool:
    """Whether a column may be declared with this type. NumPy's types have `tolist`."""
    known = (type(None), int, str, list, Enum, *_TAGGED)
    is_base_of_known = any(issubclass(other, kind) for other in known)
    is_record = is_dataclass(kind) or hasattr(kind, "model_dump") or hasattr(kind, "tolist")
    return is_base_of_known or is_record or issubclass(kind, known)


def to_stored(value: Any, depth: int = 0) -> Any:
    """A copy that JSON can hold. An enum becomes its value, and a dataclass a dict."""
    kind = type(value)
    if (kind is float and math.isfinite(value)) or kind is bool or value is None:
        return value
    if kind is int:
        if value.bit_length() > _MOST_BITS:
            raise UnstorableError(f"an integer of over {_MOST_BITS} bits cannot be recorded")
        return value
    if kind is str:
        if not is_text(value):
            raise UnstorableError(f"{value!r} cannot be recorded, as it is not valid Unicode")
        return value
    if depth > _DEEPEST:
        raise UnstorableError(f"a value cannot be recorded if it is nested over {_DEEPEST} deep")
    return _compound(value, depth + 1)


def all_stored(values: list[Any]) -> list[Any]:
    """Like `to_stored` for each, but quick with a long list of ordinary numbers."""
    return values if _are_plain_numbers(values) else [to_stored(value) for value in values]


def _are_plain_numbers(values: Collection[Any]) -> bool:
    """A quick way to know that they are stored as they are: none is huge, infinite or NaN."""
    try:
        return _NUMBERS.issuperset(map(type, values)) and math.hypot(*values) < math.inf
    except OverflowError:
        return False


def from_stored(stored: Any) -> Any:
    """The value that `to_stored` has stored."""
    if type(stored) is list:
        return [from_stored(member) for member in stored]
    if type(stored) is not dict:
        return stored
    if _looks_tagged(stored):
        ((key, plainer),) = stored.items()
        with suppress(TypeError, ValueError, ArithmeticError):  # then it is an ordinary dict
            return _MAKERS[key](from_stored(plainer))
    return {key: from_stored(member) for key, member in stored.items()}


def is_text(value: object) -> bool:
    """Python's strings can hold halves of characters, which UTF-8 cannot."""
    if not isinstance(value, str):
        return False
    return value.isascii() or value.encode(errors="ignore").decode() == value


def _compound(value: Any, depth: int) -> Any:
    if isinstance(value, Enum):
        return to_stored(value.value, depth)
    if hasattr(value, "tolist"):
        return to_stored(value.tolist(), depth)
    if hasattr(value, "model_dump"):
        return to_stored(value.model_dump(), depth)
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: to_stored(getattr(value, field.name), depth) for field in fields(value)}
    if isinstance(value, list):
        return [to_stored(member, depth) for member in value]
    if isinstance(value, Mapping) and all(map(is_text, value)) and not _looks_tagged(value):
        return {to_stored(key): to_stored(member, depth) for key, member in value.items()}
    for base in (int, float, str):
        if isinstance(value, base) and type(value) is not base:
            return to_stored(base(value), depth)
    for kind, (key, simplify, _) in _TAGGED.items():
        if isinstance(value, kind):
            return {key: to_stored(simplify(value), depth)}
    name = type(value).__name__
    raise UnstorableError(f"a {name} cannot be recorded; use numbers, text and lists")


def _looks_tagged(mapping: Mapping[Any, Any]) -> bool:
    return len(mapping) == 1 and next(iter(mapping)) in _MAKERS
