"""Writes the sketch for a pin profile, with the library inside its folder."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from looprig.boards.arduino.pins import FIRST_ANALOG_PIN
from looprig.boards.tools.firmware import short_hash
from looprig.boards.tools.profile import FIRMWARE, Profile
from looprig.boards.tools.profile_file import InputTable, ProfileFile
from looprig.files import filling
from looprig.wire.description import Description

LIBRARY = FIRMWARE / "arduino"


def build_of(profile: Profile) -> str:
    """The hash of the library, a hyphen, and the hash of the profile."""
    return f"{short_hash(_library(), 8)}-{profile_hash(profile)}"


def profile_hash(profile: Profile) -> str:
    """Changes with its name, and with anything that it says."""
    return short_hash((profile.name, profile.file.model_dump(exclude_defaults=True)), 8)


def is_stale(board: Description) -> bool | None:
    """Whether deploying would change its library. None for a sketch that a person has written."""
    return not board.build.startswith(f"{short_hash(_library(), 8)}-") if board.build else None


def write_sketch(profile: Profile, folder: Path) -> Path:
    """Returns the sketch, which Arduino wants to have its folder's name. Overwrites nothing."""
    name = f"{folder.resolve().name}.ino"
    with filling(folder) as draft:
        (draft / name).write_text("\n".join(_lines(profile)) + "\n", encoding="utf-8")
        for path, content in _library().items():
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_bytes(content)
    return folder / name


@cache
def _library() -> dict[str, bytes]:
    paths = (path for path in LIBRARY.glob("src/**/*") if path.suffix in (".h", ".c", ".cpp"))
    return dict(sorted((path.relative_to(LIBRARY).as_posix(), path.read_bytes()) for path in paths))


def _lines(profile: Profile) -> Iterator[str]:
    yield f"// The profile {profile.name}, for the Arduino {profile.file.board.title()}."
    yield '#include "src/Looprig.h"\n\nvoid setup() {'
    yield from (f"  Looprig.{call};" for call in _calls(profile.file))
    yield "  // If you change this sketch, remove the next line, or `deploy` may replace your work."
    yield f'  Looprig.label("{profile.name}", "{build_of(profile)}");'
    yield "  Looprig.begin();\n}\n\nvoid loop() {}"


def _calls(file: ProfileFile) -> Iterator[str]:
    def pins(*numbers: int) -> str:
        first = FIRST_ANALOG_PIN[file.board]
        return ", ".join(f"A{pin - first}" if pin >= first else str(pin) for pin in numbers)

    for name, row in file.outputs.items():  # first, so that they are safe soonest
        limits = f"{row.active.upper()}, {row.longest_ms}, {row.duty}"
        if row.pins:
            yield f'code("{name}", {{{pins(*row.pins)}}}, {limits})'
        else:
            kind = "valve" if name in file.valves else "output"
            yield f'{kind}("{name}", {pins(*row.all_pins)}, {limits})'
    if file.buttons:
        yield f"buttons({{{pins(*file.buttons)}}}, {_debouncing(file)})"
    for name, row in file.inputs.items():
        yield f'input("{name}", {pins(row.pin)}, {_debouncing(row)})'
    if stick := file.stick:
        inversions = f"{stick.invert_x}, {stick.invert_y}".lower()
        yield f"stick({pins(stick.x, stick.y)}, {inversions})"
    for name, row in file.channels.items():
        unit = json.dumps(row.unit, ensure_ascii=False).replace("?", r"\?")  # or ??/ is a trigraph
        yield f'channel("{name}", {pins(row.pin)}, {unit}, {row.low}, {row.high})'
    if file.channels:
        yield f"channelRate({file.channel_hz})"


def _debouncing(row: ProfileFile | InputTable) -> str:
    return f"{row.active.upper()}, {row.debounce_ms}, {row.min_width_us}, {row.most_edges_per_s}"
