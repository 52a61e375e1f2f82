"""Turns a task's view into a row of numbers. The layout follows from the view's type.

Where the type leaves something open, such as a list's length, examples of the view settle it.
"""

import warnings
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from functools import lru_cache, partial
from numbers import Real
from operator import attrgetter, itemgetter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import numpy as np
from gymnasium.spaces import Box

from looprig.engine.declarations import descriptions_in, resolved_annotation
from looprig.errors import InputError

_TEXT_BITS = 16
_MOST_NUMBERS = 1_000_000
_STATE_A_LENGTH = "annotate it like Annotated[list[int], looprig.About(longest=10)]"

Examples = Callable[[], list[Any]]
"""Gives values that one place in the view has had. Finding them takes time."""


@dataclass(frozen=True)
class _Part:
    """`write` adds a number for each of `names` to a list. `flags` says which are only 0 or 1."""

    names: list[str]
    flags: list[bool]
    write: Callable[[Any, list[float]], None]


class Observations:
    """`names` says what each number of the `space` is."""

    def __init__(self, view_type: Any, examples: Examples) -> None:
        part = _part(view_type, examples, "view")
        if not part.names:  # no library takes an empty observation
            part = _optional(part, "view")
        self.names, self._write = [name.removeprefix("view.") for name in part.names], part.write
        low, high = np.where(part.flags, 0, -np.inf), np.where(part.flags, 1, np.inf)
        self.space = Box(low.astype(np.float32), high.astype(np.float32))

    def of(self, view: Any) -> np.ndarray:
        """Raises InputError for a view that does not fit the layout."""
        numbers: list[float] = []
        try:
            self._write(view, numbers)
            return np.array(numbers, np.float32).reshape(self.space.shape)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cure = "give observe() or state() a dataclass whose annotations allow all its values"
            raise InputError(f"the view {view!r:.200} does not fit ({error}); {cure}") from None


def _part(annotation: Any, examples: Examples, name: str, longest: int = 0) -> _Part:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        longest = max((about.longest for about in descriptions_in(annotation)), default=longest)
        return _part(arguments[0], examples, name, longest)
    if origin in (Union, UnionType):
        members = [member for member in arguments if member is not NoneType]
        there = partial(_without_none, examples)
        part = _part(members[0] if len(members) == 1 else Any, there, name, longest)
        return _optional(part, name) if NoneType in arguments else part
    if origin is Literal:
        return _one_of(arguments, name)
    kind = origin or annotation
    if kind in (Any, object) or not isinstance(kind, type):
        return _guessed(examples, name, longest)
    if issubclass(kind, Enum):
        return _one_of(list(kind), name)
    if issubclass(kind, Real | np.bool_):
        return _Part([name], [kind in (bool, np.bool_)], _write_number)
    if issubclass(kind, str):
        return _Part([f"{name}#{n}" for n in range(_TEXT_BITS)], [True] * _TEXT_BITS, _write_text)
    if is_dataclass(kind):
        typed = {
            field.name: resolved_annotation(kind, field.name, field.type) for field in fields(kind)
        }
        return _members([(f"{name}.{key}", typed[key], attrgetter(key)) for key in typed], examples)
    if issubclass(kind, np.ndarray):
        return _array(examples, name)
    if issubclass(kind, Mapping):
        return _mapping(arguments[1] if arguments else Any, examples, name)
    if issubclass(kind, tuple) and (each := _types_in_a_tuple(arguments, examples, longest)):
        return _members(
            [(f"{name}[{n}]", member, itemgetter(n)) for n, member in enumerate(each)], examples
        )
    if issubclass(kind, Collection):
        return _list(arguments[0] if arguments else Any, examples, name, longest)
    raise InputError(f"{name} is a {kind.__name__}, which cannot become numbers")


def _guessed(examples: Examples, name: str, longest: int) -> _Part:
    kinds = {type(example) for example in examples()}
    present = kinds - {NoneType}
    if not present:
        return _optional(_Part([], [], lambda value, numbers: None), name)
    if len(present) > 1 and not all(issubclass(kind, Real) for kind in present):
        found = " and ".join(sorted(kind.__name__ for kind in present))
        raise InputError(f"{name} has been a {found}; an observation needs one type there")
    kind = present.pop() if len(present) == 1 else float
    if kind is object:
        raise InputError(f"{name} is a bare object, which cannot become numbers")
    return _part(kind | None if NoneType in kinds else kind, examples, name, longest)


def _types_in_a_tuple(arguments: Sequence[Any], examples: Examples, longest: int) -> Sequence[Any]:
    """Nothing if its length can vary."""
    if arguments:
        return () if Ellipsis in arguments else arguments
    lengths = {len(example) for example in examples()}
    return [Any] * lengths.pop() if len(lengths) == 1 and not longest else ()


def _members(members: list[tuple[str, Any, Callable[[Any], Any]]], examples: Examples) -> _Part:
    """Each is a name, a type, and how to get it from the whole."""
    parts = [_part(kind, partial(_each, get, examples), name) for name, kind, get in members]
    writers = [(get, part.write) for (_, _, get), part in zip(members, parts, strict=True)]

    def write(whole: Any, numbers: list[float]) -> None:
        for get, write_member in writers:
            write_member(get(whole), numbers)

    names = [name for part in parts for name in part.names]
    return _Part(names, [flag for part in parts for flag in part.flags], write)


def _mapping(value_type: Any, examples: Examples, name: str) -> _Part:
    keys = sorted({key for example in examples() for key in example}, key=repr)
    members = [(f"{name}.{key}", value_type | None, partial(_value_of, key)) for key in keys]
    part, known = _members(members, examples), set(keys)

    def write(mapping: Mapping[Any, Any], numbers: list[float]) -> None:
        if unknown := mapping.keys() - known:
            raise ValueError(f"{name} has the new key {unknown.pop()!r}")
        part.write(mapping, numbers)

    return _Part(part.names, part.flags, write)


def _list(item_type: Any, examples: Examples, name: str, longest: int) -> _Part:
    """Each of its places has a flag that says whether it is taken."""
    lengths, cure = set(map(len, examples())), _STATE_A_LENGTH
    if not longest and len(lengths) > 1:
        problem = f"{name} has room for {max(lengths)} items, the most that blind play has made"
        warnings.warn(f"{problem}; if a learner can make more, {cure}", stacklevel=1)
    longest = max(longest, *lengths, 0)
    if not longest:
        raise InputError(f"nothing says how long {name} can get; {cure}")
    item = _part(item_type, lambda: [member for example in examples() for member in example], "")
    _check_size(longest * (len(item.names) + 1), name)

    def write(items: Collection[Any], numbers: list[float]) -> None:
        if len(items) > longest:
            raise InputError(f"{name} has {len(items)} items, and room for {longest}; {cure}")
        for member in sorted(items) if isinstance(items, Set) else items:
            numbers.append(1)
            item.write(member, numbers)
        numbers += [0] * ((longest - len(items)) * (len(item.names) + 1))

    names = [f"{name}[{n}]{rest}" for n in range(longest) for rest in (" is there", *item.names)]
    return _Part(names, [True, *item.flags] * longest, write)


def _array(examples: Examples, name: str) -> _Part:
    if len(shapes := {example.shape for example in examples()}) != 1:
        raise InputError(f"{name} must be an array of one shape from the start, not {shapes}")
    size = _check_size(int(np.prod(shapes.pop())), name)

    def write(array: np.ndarray, numbers: list[float]) -> None:
        numbers += np.nan_to_num(array).ravel().tolist()

    return _Part([f"{name}[{n}]" for n in range(size)], [False] * size, write)


def _optional(part: _Part, name: str) -> _Part:
    absent = [0.0] * (len(part.names) + 1)

    def write(value: Any, numbers: list[float]) -> None:
        if value is None:
            numbers += absent
        else:
            numbers.append(1)
            part.write(value, numbers)

    return _Part([f"{name} is given", *part.names], [True, *part.flags], write)


def _one_of(options: Sequence[Any], name: str) -> _Part:
    codes = {option: [float(option == other) for other in options] for option in options}
    names = [f"{name}={getattr(option, 'name', option)}" for option in options]
    return _Part(names, [True] * len(names), lambda value, numbers: numbers.extend(codes[value]))


def _write_number(number: float | None, numbers: list[float]) -> None:
    is_missing = number is None or number != number
    numbers.append(0 if is_missing else number or 0)


def _write_text(text: str, numbers: list[float]) -> None:
    numbers += _bits_of(text)


@lru_cache(1000)
def _bits_of(text: str) -> list[int]:
    """They tell one text from another, and say nothing of its meaning."""
    checksum = zlib.crc32(text.encode(errors="replace"))
    return [checksum >> bit & 1 for bit in range(_TEXT_BITS)]


def _check_size(size: int, name: str) -> int:
    if size > _MOST_NUMBERS:
        raise InputError(f"{name} needs {size:,} numbers, and the most is {_MOST_NUMBERS:,}")
    return size


def _without_none(examples: Examples) -> list[Any]:
    return [example for example in examples() if example is not None]


def _each(get: Callable[[Any], Any], examples: Examples) -> list[Any]:
    return [get(example) for example in examples()]


def _value_of(key: Any, mapping: Mapping[Any, Any]) -> Any:
    return mapping.get(key)
