"""Tells cffi how to compile the C core. Its declarations are the headers themselves."""

import re
import sys
from pathlib import Path

from cffi import FFI

CSRC = Path("csrc")
HEADERS = [
    "wire.h",
    "frames.h",
    "random.h",
    "clock.h",
    "streams.h",
    "cursor.h",
    "record.h",
    "neurongame/belief.h",
    "neurongame/tiles.h",
    "neurongame/unit.h",
    "neurongame/likelihood.h",
    "neurongame/group.h",
    "rotation/learners.h",
    "tasksets/set.h",
    "tasksets/mind.h",
    "maze/strategies.h",
]
# Fused multiply-adds would round differently from one processor to the next.
GCC_FLAGS = ["-std=c11", "-O3", "-Wall", "-Wextra", "-ffp-contract=off"]

ffi = FFI()
for header in HEADERS:
    text = (CSRC / header).read_text(encoding="utf-8")
    ffi.cdef(re.sub(r"^#(pragma|include).*", "", text, flags=re.MULTILINE))
ffi.set_source(
    "looprig.core._native",
    "\n".join(f'#include "{header}"' for header in HEADERS),
    sources=sorted(path.as_posix() for path in CSRC.rglob("*.c")),
    depends=sorted(path.as_posix() for path in CSRC.rglob("*.h")),
    include_dirs=[str(CSRC)],
    extra_compile_args=["/std:c11"] if sys.platform == "win32" else GCC_FLAGS,
    libraries=[] if sys.platform == "win32" else ["m"],
)
