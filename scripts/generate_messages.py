"""Writes the types of the pages' messages for TypeScript's checker. With --check, only compares."""

import sys
from collections.abc import Sequence
from dataclasses import fields
from enum import StrEnum
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from msgspec import Struct, structs

from looprig.lab import messages as lab_messages
from looprig.live.web import console_messages, messages

ROOT = Path(__file__).parents[1]
TARGET = ROOT / "host/looprig/live/web/pages/messages.d.ts"
UNIONS = {
    "Report": messages.Report,
    "ToPlayers": messages.ToPlayers,
    "ToCodes": messages.ToCodes,
    "ToConsole": console_messages.ToConsole,
    "ToLab": lab_messages.ToLab,
    "Sent": messages.Report | console_messages.Request | lab_messages.RigRequest,
}
# What a task may give as anything, a picture's source, reaches a page as its key.
PLAIN = {
    int: "number",
    float: "number",
    str: "string",
    bool: "boolean",
    NoneType: "null",
    Any: "string",
}


class Declarations:
    """Declares each named type once, when it is first needed."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}

    def type_of(self, hint: Any) -> str:
        """The TypeScript for a Python type. A struct is declared when it is first met."""
        origin, arguments = get_origin(hint), get_args(hint)
        if origin in (Union, UnionType):
            return " | ".join(dict.fromkeys(map(self.type_of, arguments)))
        if origin is Literal:
            return " | ".join(f'"{value}"' for value in arguments)
        if origin in (list, Sequence) or (origin is tuple and ... in arguments):
            return f"Array<{self.type_of(arguments[0])}>"
        if origin is tuple:
            return f"[{', '.join(map(self.type_of, arguments))}]"
        if origin is dict:
            return f"Record<string, {self.type_of(arguments[1])}>"
        if hint is object or hint in PLAIN:
            return PLAIN.get(hint, "unknown")
        if hint.__name__ not in self.texts:
            self.texts[hint.__name__] = self._declare(hint)
        return hint.__name__

    def _declare(self, kind: Any) -> str:
        if issubclass(kind, StrEnum):
            members = "".join(f'\n  | "{member}"' for member in kind)
            return f"export type {kind.__name__} ={members};"
        hints, lines = get_type_hints(kind), list[str]()
        if issubclass(kind, Struct):
            names = {field.name: "" if field.required else "?" for field in structs.fields(kind)}
            if tag := kind.__struct_config__.tag:
                lines.append(f'  type: "{tag}";')
        else:
            names = {field.name: "" for field in fields(kind)}
        lines += (f"  {name}{mark}: {self.type_of(hints[name])};" for name, mark in names.items())
        return "\n".join([f"export interface {kind.__name__} {{", *lines, "}"])


def text() -> str:
    """The whole of `messages.d.ts`."""
    declarations = Declarations()
    unions = [
        f"export type {name} = {declarations.type_of(hint)};" for name, hint in UNIONS.items()
    ]
    origin = "// Written by `make generate` from the pages' and the lab's messages."
    return "\n\n".join([origin, "\n".join(unions), *declarations.texts.values()]) + "\n"


if __name__ == "__main__":
    if "--check" not in sys.argv:
        TARGET.write_text(text(), encoding="utf-8")
    elif TARGET.read_text(encoding="utf-8") != text():
        sys.exit(f"{TARGET.relative_to(ROOT)} is out of date; run: make generate")
