"""Loads a user's own task or agent, named "module:Name". A record can never make it do that."""

import importlib
import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from looprig.errors import InputError, choices
from looprig.experiment.own.own_sources import is_in_folder, sources_of

_REFERENCE = re.compile(r"\w+(\.\w+)*:\w+")


class OwnCodeError(InputError):
    """A user's own task or agent has raised."""


@dataclass
class _Folder:
    """What has been imported from an experiment's folder. `sources` are by imported module."""

    path: Path
    modules: dict[str, ModuleType] = field(default_factory=dict)
    sources: dict[str, dict[str, str]] = field(default_factory=dict)


# Python has one table of modules, so only one folder's can stand in it: that which was used last.
_folders: list[_Folder] = []


def is_own(name: str) -> bool:
    """Whether this names the user's own code, and not something that looprig ships."""
    return ":" in name


def load_own(name: str, folder: Path) -> tuple[object, dict[str, str]]:
    """What it names, and the source of that by file. The module is in `folder`, or installed."""
    if not _REFERENCE.fullmatch(name) or ".py:" in name:
        raise InputError(f'{name!r}: name your own code like "my_module:MyClass", without .py')
    module_name, attribute = name.split(":")
    use_folder(folder)
    importlib.invalidate_caches()
    current, known = _folders[-1], set(sys.modules)
    with blaming(name):
        try:
            module = importlib.import_module(module_name)
        except ModuleNotFoundError as error:
            if error.name != module_name.partition(".")[0]:
                raise
            raise InputError(f"{name}: there is no {error.name}.py in {current.path}") from None
    if not hasattr(module, attribute):
        cure = choices(attribute, (member for member in vars(module) if member[0].isupper()))
        raise InputError(f"{name}: {module.__file__} has no {attribute}; {cure}")
    if module_name not in current.sources:
        current.sources[module_name] = sources_of(module_name, set(sys.modules) - known)
    return getattr(module, attribute), current.sources[module_name]


def use_folder(path: Path) -> None:
    """From now on, imports find this folder's modules, and not those of another experiment."""
    path = path.resolve()
    if _folders and _folders[-1].path == path:
        return
    if _folders:
        _put_aside(_folders[-1])
    folder = next((known for known in _folders if known.path == path), _Folder(path))
    _folders[:] = [*(other for other in _folders if other is not folder), folder]
    sys.modules.update(folder.modules)
    sys.path.append(str(path))  # last, so that no file of the user's passes for a library


def _put_aside(folder: _Folder) -> None:
    names = [
        name for name, module in list(sys.modules.items()) if is_in_folder(module, folder.path)
    ]
    folder.modules = {name: sys.modules.pop(name) for name in names}
    with suppress(ValueError):
        sys.path.remove(str(folder.path))


def blame(names: Sequence[str], error: BaseException) -> str:
    """Says what was raised, and where in the code of these names."""
    culprits, place = names, ""
    for frame in traceback.extract_tb(error.__traceback__):
        path = Path(frame.filename)
        if own := [known for known in names if _top_module(known) in path.with_suffix("").parts]:
            culprits, place = own, f" ({path.name}, line {frame.lineno})"
    who = culprits[0] if len(culprits) == 1 else "your code"
    return f"{who} raised {type(error).__name__}: {error}{place}"


@contextmanager
def blaming(*names: str) -> Iterator[None]:
    """Turns what the named code raises into an InputError."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if not names:
            raise
        raise OwnCodeError(blame(names, error)) from None


def _top_module(name: str) -> str:
    return re.split("[.:]", name)[0]
