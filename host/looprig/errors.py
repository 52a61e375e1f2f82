"""The errors that users can cure, worded alike wherever a file or a name is at fault."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class DeploymentError(Exception):
    """A deployment went wrong on the way. Deploying again is safe."""


class InputError(Exception):
    """A file, option or port is wrong. The message names it, the place and the cure."""


def choices(wrong: str, known: Iterable[str]) -> str:
    """The cure for an unknown name."""
    names = sorted(known)
    if close := get_close_matches(wrong.lower(), names, n=1):
        return f"did you mean {close[0]!r}?"
    return f"use one of: {', '.join(names)}" if names else "remove it"


@contextmanager
def needing_extra(extra: str, job: str) -> Iterator[None]:
    """For imports of packages that come only with one of looprig's extras."""
    try:
        yield
    except ModuleNotFoundError as error:
        cure = f"install it with: pip install 'looprig[{extra}]'"
        raise InputError(f"{job} needs {error.name}; {cure}") from None
