"""What a table says of itself: each column's type, unit and meaning, and the part that it plays.

Joins, exports, redaction and the manual read these declarations. They never go by a column's name.
"""

from collections.abc import Collection
from enum import StrEnum
from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import replace

ValueType = Literal["integer", "number", "truth", "text", "any"]


class Role(StrEnum):
    """The part that a column plays when tables are joined, redacted or exported."""

    VALUE = "value"
    """Nothing treats it specially."""
    TIME = "time"
    """Seconds from the session's start. Joining a resumed session moves it."""
    SPAN = "span"
    """Seconds that looprig has worked out. An export rounds it, and a time, to the nanosecond."""
    SEAT = "seat"
    """The number of the seat that the row belongs to."""
    KIND = "kind"
    """Whether a person or a model made the row."""
    PAGE = "page"
    """The number of a page. Each file counts from 0, so joining files renumbers it."""
    SOURCE = "source"
    """Text that can name a source, and so a computer. Sharing shortens such a name."""
    PRIVATE = "private"
    """Sharing leaves it out."""


class Column(Struct, frozen=True, omit_defaults=True):
    """`is_own` marks a column of the task's. If that `tells_of_others`, redaction empties it."""

    name: str
    type: ValueType
    meaning: str = ""
    unit: str = ""
    role: Role = Role.VALUE
    is_own: bool = False
    tells_of_others: bool = False


class Table(Struct, frozen=True, omit_defaults=True):
    """`meaning` says what one row is. No two rows have the same values in the columns of `key`."""

    meaning: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()
    is_private: bool = False

    @property
    def names(self) -> list[str]:
        """Of all its columns."""
        return [column.name for column in self.columns]

    @property
    def own_names(self) -> list[str]:
        """Of the columns that the task itself has declared."""
        return [column.name for column in self.columns if column.is_own]

    def names_of(self, *roles: Role) -> list[str]:
        """Of the columns that have one of these roles."""
        return [column.name for column in self.columns if column.role in roles]

    def name_of(self, role: Role) -> str | None:
        """Of the first column with this role, if there is one."""
        return next(iter(self.names_of(role)), None)

    def name_for(self, added: Column) -> str:
        """The name under which `appending` has put this column into the table."""
        return next(
            column.name for column in self.columns if replace(column, name=added.name) == added
        )

    def appending(self, *added: Column, prefix: str = "record_") -> Self:
        """An added column whose name is taken gives way: it gets the prefix."""
        columns = list(self.columns)
        for column in added:
            name = free_name(column.name, [other.name for other in columns], prefix)
            columns.append(replace(column, name=name))
        return replace(self, columns=tuple(columns))


def free_name(name: str, taken: Collection[str], prefix: str) -> str:
    """The name, with the prefix put before it until it is not taken."""
    while name in taken:
        name = prefix + name
    return name
