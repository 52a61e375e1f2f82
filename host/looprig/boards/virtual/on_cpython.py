"""Loads a private copy of the firmware's own files into CPython, wired to stand-ins."""

import __future__

import builtins
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any, Protocol

from looprig.boards.tools.profile import FIRMWARE
from looprig.boards.virtual.hardware import Hardware

_POLLIN, _POLLOUT = 1, 4
_HEAP_SIZE = 480_000  # a Pico 2's


class Serial(Protocol):
    """The board's end of the cable."""

    def can_read(self) -> bool: ...
    def can_write(self) -> bool: ...
    def read_byte(self) -> int: ...
    def write(self, data: bytes, /) -> None: ...


class Firmware:
    """The firmware's modules. `overrides` replace any that they import, such as `os`."""

    def __init__(
        self,
        hardware: Hardware,
        serial: Serial,
        overrides: Mapping[str, object] = {},
        root: Path = FIRMWARE,
    ) -> None:
        self._root = root
        self._modules: dict[str, Any] = {
            **hardware.modules(),
            **_interpreter_modules(serial),
            **overrides,
        }
        pointers = dict.fromkeys(("ptr8", "ptr32"), _same)
        self._builtins = {**vars(builtins), **pointers, "__import__": self._import}

    def module(self, name: str) -> Any:
        """Imports a module for this copy. The firmware's own modules are not shared."""
        if name not in self._modules:
            self._modules[name] = self._load(name) if "rigfw" in name else import_module(name)
        return self._modules[name]

    def power_up(self, profile: Mapping[str, Any]) -> Any:
        """Makes the firmware's `Board`, as a start of the chip would."""
        buffers = self.module("rigfw.memory").Buffers(profile)
        return self.module("rigfw.board").Board(profile, buffers)

    def _load(self, name: str) -> ModuleType:
        module = ModuleType(name)
        vars(module)["__builtins__"] = self._builtins
        path = self._root.joinpath(*name.split("."))
        source = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        exec(_compiled(source), vars(module))
        return module

    def _import(
        self, name: str, _globals: Any, _locals: Any, names: Sequence[str] | None, _level: int
    ) -> Any:
        module = self.module(name)
        for attribute in names or ():
            if name == "rigfw" and not hasattr(module, attribute):
                setattr(module, attribute, self.module(f"rigfw.{attribute}"))
        return module


@cache
def _compiled(path: Path) -> CodeType:
    # MicroPython does not evaluate annotations either.
    return compile(path.read_bytes(), path, "exec", __future__.annotations.compiler_flag)


def _same(value: Any) -> Any:
    return value


def _interpreter_modules(serial: Serial) -> dict[str, object]:
    def readinto(buffer: bytearray) -> int:
        buffer[0] = serial.read_byte()
        return 1

    def write(buffer: bytearray, *place: int) -> None:
        """As MicroPython's, it takes a size, or a start and a size."""
        start, size = (0, *place, len(buffer))[:2] if len(place) < 2 else place
        serial.write(bytes(buffer[start : start + size]))

    class Poll:
        def register(self, stream: object, flags: int) -> None:
            self._is_ready = serial.can_read if flags == _POLLIN else serial.can_write
            self._answer = ((stream, flags),)

        def ipoll(self, _timeout_ms: int) -> Sequence[tuple[object, int]]:
            return self._answer if self._is_ready() else ()

    stream = SimpleNamespace(buffer=SimpleNamespace(readinto=readinto, write=write))
    return {
        "sys": SimpleNamespace(stdin=stream, stdout=stream, platform="virtual"),
        "select": SimpleNamespace(poll=Poll, POLLIN=_POLLIN, POLLOUT=_POLLOUT),
        "gc": SimpleNamespace(collect=lambda: None, threshold=_same, mem_free=lambda: _HEAP_SIZE),
        "micropython": SimpleNamespace(const=_same, viper=_same, native=_same, kbd_intr=_same),
    }
