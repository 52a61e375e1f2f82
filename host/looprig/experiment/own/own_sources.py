"""Finds all the source files that a user's own task or agent is made of."""

import ast
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from looprig.errors import InputError

_MOST_SOURCE_BYTES = 5_000_000


def sources_of(module: str, loaded_with_it: Iterable[str]) -> dict[str, str]:
    """The text of each file of its package, and of the user's other modules that it imports.

    Import statements also show what a function imports later. `loaded_with_it` shows what was
    imported by other means.
    """
    named = _top(module)
    sources: dict[str, str] = {}
    waiting, seen = {named, *map(_top, loaded_with_it)}, set[str]()
    while waiting:
        seen.add(top := waiting.pop())
        files = _files_of(top, is_named=top == named)
        if sum(file.stat().st_size for file in files.values()) <= _MOST_SOURCE_BYTES:
            texts = {name: file.read_text("utf-8", "replace") for name, file in files.items()}
            waiting |= {name for text in texts.values() for name in _imports(text)} - seen
            sources |= texts
        elif top == named:
            raise InputError(f"{top}: the package is too large to archive; give your code its own")
        else:
            digest = hashlib.sha256(b"".join(file.read_bytes() for file in files.values()))
            sources[top] = f"# Too large to archive. SHA-256: {digest.hexdigest()}\n"
    return dict(sorted(sources.items()))


def is_in_folder(module: ModuleType, folder: Path) -> bool:
    """Whether it, or its package, was found directly in this folder."""
    facts = getattr(module, "__dict__", {})
    top = _top(facts.get("__name__") or "")
    places = [facts["__file__"]] if facts.get("__file__") else facts.get("__path__") or []
    is_there = any(
        Path(place) == folder / f"{top}.py" or Path(place).is_relative_to(folder / top)
        for place in places
    )
    return is_there and top not in ("", "looprig", "__main__")


def _top(module: str) -> str:
    return module.partition(".")[0]


def _files_of(top: str, is_named: bool) -> dict[str, Path]:
    """By the name that each gets in the archive. A library has none, unless it was named."""
    spec = None
    if is_named or not (top in sys.stdlib_module_names or top == "looprig"):
        with suppress(ImportError, ValueError):
            spec = find_spec(top)
    places = (spec.submodule_search_locations or [spec.origin]) if spec else []
    roots = [Path(place) for place in places if place]
    return {
        file.relative_to(root.parent).as_posix(): file
        for root in roots
        if is_named or not any(map(root.is_relative_to, _library_folders()))
        for file in (sorted(root.rglob("*.py")) if root.is_dir() else [root])
        if file.suffix == ".py" and file.is_file()
    }


@cache
def _library_folders() -> list[str]:
    return [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]


def syntax_of(source: str) -> ast.Module:
    """It is empty if the source is no Python: a package may hold a file that is never imported."""
    try:
        return ast.parse(source.removeprefix("\ufeff"))
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def _imports(source: str) -> Iterator[str]:
    for node in ast.walk(syntax_of(source)):
        if isinstance(node, ast.Import):
            yield from (_top(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield _top(node.module)
