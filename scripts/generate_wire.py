"""Writes the wire constants of both firmwares, the C core and the host from the message table.

With --check it writes nothing, and fails if a committed file is out of date.
"""

import subprocess
import sys
import tomllib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
NOTICE = "Generated from protocol/messages.toml by `make generate`."
SIZES = {"u8": 1, "u16": 2, "u32": 4, "u48": 6, "bytes": 0}
STRUCT_CODES = {"u8": "B", "u16": "H", "u32": "I", "u48": "IH", "bytes": ""}

Table = dict[str, Any]


def size_of(layout: Table) -> int:
    """In bytes, without any field of variable length."""
    return sum(SIZES[kind] for kind in layout["fields"].values())


def constants(table: Table) -> Iterator[tuple[str, int]]:
    """The table's constants, by their names in capitals."""
    yield from ((name.upper(), value) for name, value in table["constants"].items())
    yield "HEADER_SIZE", size_of(table["header"])


def offsets(name: str, layout: Table, start: int) -> Iterator[tuple[str, int]]:
    """Where each field of a layout begins, and then the layout's size."""
    for field, kind in layout["fields"].items():
        yield f"{name}_{field}".upper(), start
        start += SIZES[kind]
    if name != "header":
        yield f"{name}_size".upper(), start


def device_constants(table: Table) -> list[list[tuple[str, int]]]:
    """In groups: the protocol's own, the kinds, and each record's and each message's."""
    groups = [
        [*constants(table), *offsets("header", table["header"], 0)],
        [(f"KIND_{name.upper()}", value) for name, value in table["kinds"].items()],
        *(offsets(name, record, 0) for name, record in table["records"].items()),
    ]
    for name, message in table["messages"].items():
        fields = offsets(name, message, size_of(table["header"]))
        groups.append([(name.upper(), message["type"]), *fields])
    return groups


def firmware(table: Table) -> Iterator[str]:
    """The lines of the MicroPython firmware's `wire.py`."""
    yield f'"""Types, offsets and sizes. {NOTICE}"""\n\nfrom micropython import const'
    for group in device_constants(table):
        yield ""
        yield from (f"{name} = const({value})" for name, value in group)


def c_firmware(table: Table) -> Iterator[str]:
    """The lines of the C firmware's `wire.h`."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    yield f"/* Types, offsets and sizes. {NOTICE} */\n#pragma once\n"
    yield f'#define LR_RELEASE "{project["version"]}"'
    yield from c_defines(table)


def c_header(table: Table) -> Iterator[str]:
    """The lines of the host core's `wire.h`."""
    yield f"/* What the host's core needs of the protocol. {NOTICE} */\n#pragma once"
    streams = {name: table["messages"][name] for name in ("events", "samples", "scans")}
    yield from c_defines(table | {"messages": streams})


def c_defines(table: Table) -> Iterator[str]:
    """A `#define` for each constant."""
    for group in device_constants(table):
        yield ""
        yield from (f"#define LR_{name} {value}" for name, value in group)


def crc_lines(zeros: int, indent: str) -> Iterator[str]:
    """CRC-32's state after each byte and so many zero bytes."""
    states = [~zlib.crc32(bytes([byte]) + bytes(zeros), 0xFFFFFFFF) for byte in range(256)]
    words = [f"0x{state & 0xFFFFFFFF:08X}," for state in states]
    yield from (indent + " ".join(words[at : at + 8]) for at in range(0, 256, 8))


def crc_table(_table: Table) -> Iterator[str]:
    """The lines of the host core's CRC table."""
    yield f"/* Row n is CRC-32's state after a byte and n zero bytes. {NOTICE} */"
    yield "#pragma once\n#include <stdint.h>\n\nstatic const uint32_t CRC_TABLE[8][256] = {"
    for zeros in range(8):
        yield from ("    {", *crc_lines(zeros, 8 * " "), "    },")
    yield "};"


def c_firmware_crc_table(_table: Table) -> Iterator[str]:
    """The lines of the C firmware's CRC table."""
    yield f"/* CRC-32's state after each byte. {NOTICE} */"
    yield '#include "bytes.h"\n\nconst LR_ROM uint32_t lr_crc_table[256] = {'
    yield from (*crc_lines(0, 4 * " "), "};")


def host_class(name: str, layout: Table) -> Iterator[str]:
    """The lines of one message's class."""
    fields: dict[str, str] = layout["fields"]
    packed: list[str] = []
    unpacked: list[str] = []
    for field, kind in fields.items():
        at = len(packed)
        if kind == "bytes":
            unpacked.append(f"data[at + {size_of(layout)} :]")
        elif kind == "u48":
            unpacked.append(f"v[{at}] | v[{at + 1}] << 32")
            packed += [f"self.{field} & 0xFFFFFFFF", f"self.{field} >> 32"]
        else:
            unpacked.append(f"v[{at}]")
            packed.append(f"self.{field}")
    tail = "".join(f" + self.{field}" for field, kind in fields.items() if kind == "bytes")
    codes = "".join(STRUCT_CODES[kind] for kind in fields.values())

    yield f"\n\nclass {name.title()}(msgspec.Struct, frozen=True):"
    yield f'    """{layout.get("doc", "The start of every frame.")}"""\n'
    if "type" in layout:
        yield f"    TYPE: ClassVar[int] = {layout['type']:#04x}"
    yield f'    LAYOUT: ClassVar[Struct] = Struct("<{codes}")'
    for field, kind in fields.items():
        yield f"    {field}: {'bytes' if kind == 'bytes' else 'int'}"
    yield "\n    def pack(self) -> bytes:"
    yield '        """Its bytes on the wire."""'
    yield f"        return self.LAYOUT.pack({', '.join(packed)}){tail}"
    yield "\n    @classmethod\n    def unpack(cls, data: bytes, at: int = 0) -> Self:"
    yield '        """Reads one from `data`, beginning at `at`."""'
    if packed:
        yield "        v = cls.LAYOUT.unpack_from(data, at)"
    yield f"        return cls({', '.join(unpacked)})"


def host(table: Table) -> Iterator[str]:
    """The lines of the host's `messages.py`."""
    yield f'"""The messages as classes. {NOTICE}"""\n'
    yield "from enum import IntEnum\nfrom struct import Struct"
    yield "from typing import ClassVar, Self\n\nimport msgspec\n"
    yield from (f"{name} = {value}" for name, value in constants(table))
    yield '\n\nclass Kind(IntEnum):\n    """What an event record reports."""\n'
    yield from (f"    {name.upper()} = {value}" for name, value in table["kinds"].items())
    layouts = {"header": table["header"], **table["records"], **table["messages"]}
    for name, layout in layouts.items():
        yield from host_class(name, layout)
    yield "\n"
    for side in ("host", "device"):
        names = [name.title() for name, row in table["messages"].items() if row["from"] == side]
        yield f"{side.title()}Message = {' | '.join(names)}"


def main() -> None:
    """Writes each file. With --check, fails if one is out of date."""
    table = tomllib.loads((ROOT / "protocol/messages.toml").read_text(encoding="utf-8"))
    targets = {
        "device/rigfw/wire.py": firmware,
        "device/arduino/src/core/link/wire.h": c_firmware,
        "device/arduino/src/core/link/crc_table.c": c_firmware_crc_table,
        "csrc/wire.h": c_header,
        "csrc/crc_table.h": crc_table,
        "host/looprig/wire/messages.py": host,
    }
    for name, lines in targets.items():
        text = "\n".join(lines(table)) + "\n"
        if name.endswith(".py"):
            formatter = [sys.executable, "-m", "ruff", "format", "--stdin-filename", name]
            text = subprocess.check_output(formatter, input=text, text=True, cwd=ROOT)
        if "--check" not in sys.argv:
            (ROOT / name).write_text(text, encoding="utf-8")
        elif (ROOT / name).read_text(encoding="utf-8") != text:
            sys.exit(f"{name} does not match protocol/messages.toml: run `make generate`")


if __name__ == "__main__":
    main()
