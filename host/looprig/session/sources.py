"""What a session can hear from, and can lose: controllers, models, and the pages."""

from enum import StrEnum
from functools import lru_cache

from msgspec import Struct


class SourceKind(StrEnum):
    """The record writes a source as its kind, and then its name after a colon if it has one."""

    AGENT = "agent"
    BOARD = "board"
    CONSOLE = "console"
    DISPLAY = "display"
    GAMEPAD = "gamepad"
    KEYBOARD = "keyboard"
    LSL = "lsl"
    MOUSE = "mouse"
    PHONE = "phone"
    REMOTE = "remote"
    SCREEN = "screen"


ON_THE_SCREEN = frozenset({SourceKind.KEYBOARD, SourceKind.MOUSE, SourceKind.GAMEPAD})
"""The screen's page reports these."""
FORGETFUL = ON_THE_SCREEN | {SourceKind.PHONE, SourceKind.LSL}
"""What these miss while they are away is lost. A board keeps it, and a model makes no inputs."""
SPRINGING_BACK = frozenset({SourceKind.BOARD, SourceKind.GAMEPAD, SourceKind.PHONE})
"""A stick of these goes to the middle when it is let go. A mouse or an arm stays where it is."""


class Source(Struct, frozen=True, order=True, cache_hash=True):
    """One device, model or page, such as the board called "left"."""

    kind: SourceKind
    name: str = ""

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}" if self.name else str(self.kind)


SCREEN, CONSOLE = Source(SourceKind.SCREEN), Source(SourceKind.CONSOLE)


@lru_cache(maxsize=1024)
def source_named(text: str) -> Source:
    """Reads a source as seats, inputs and the record write it."""
    kind, _, name = text.partition(":")
    return Source(SourceKind(kind), name)


def listed(sources: list[Source]) -> str:
    """For a message."""
    return ", ".join(map(str, sources))
