"""Tells cffi how to compile the benchmarks' own C, with the C firmware's core."""

import re
from pathlib import Path

from cffi import FFI

FOLDER, FIRMWARE = Path("cbench"), Path("device/arduino/src")
HEADERS = ["fleet.h", "listeners.h"]


def _files(suffix: str) -> list[str]:
    paths = *FOLDER.glob(f"*{suffix}"), *FIRMWARE.glob(f"core/**/*{suffix}")
    return sorted(path.as_posix() for path in paths)


ffi = FFI()
for header in HEADERS:
    text = (FOLDER / header).read_text(encoding="utf-8")
    ffi.cdef(re.sub(r"^#(pragma|include).*", "", text, flags=re.MULTILINE))
ffi.set_source(
    "looprig.bench._native",
    "\n".join(f'#include "{header}"' for header in HEADERS),
    sources=_files(".c"),
    depends=_files(".h"),
    include_dirs=[str(FOLDER), str(FIRMWARE)],
    extra_compile_args=["-std=gnu11", "-O2", "-Wall", "-Wextra"],
)
