"""Reads the catalogues that come with looprig."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel.messages import Message

ENGLISH = "en"
_FOLDER = files("looprig.languages")


def supplied_languages() -> list[str]:
    """Those that have a catalogue."""
    return sorted(
        file.name.removesuffix(".po") for file in _FOLDER.iterdir() if file.name.endswith(".po")
    )


def without_region(language: str) -> str:
    """Such as "de" for "de-CH"."""
    return language.partition("-")[0].lower()


def catalogue(language: str) -> dict[str, str]:
    """Each English text with its translation. A region, as in de-CH, makes no difference."""
    name = without_region(language)
    messages = _messages(name) if name in supplied_languages() else []
    return {str(message.id): str(message.string) for message in messages}


def known_texts(task: str | None = None) -> list[str]:
    """All that every catalogue has. With a `task`, not those that a comment gives to others."""
    return [
        str(message.id)
        for message in _messages(supplied_languages()[0])
        if task is None or not message.auto_comments or task in message.auto_comments[0].split()
    ]


@cache
def _messages(name: str) -> "list[Message]":
    from babel.messages.pofile import read_po

    with (_FOLDER / f"{name}.po").open("rb") as file:
        return [message for message in read_po(file) if message.id]
