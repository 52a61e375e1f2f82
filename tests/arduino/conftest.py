import ctypes
import subprocess
from pathlib import Path

import pytest

from looprig.boards.arduino.sketch import LIBRARY
from looprig.boards.arduino.upload import compile_sketch
from tests.arduino.emulated import BOOTLOADER_AT, Chip

OPTIBOOT = Path("/usr/share/arduino/hardware/arduino/avr/bootloaders/optiboot/optiboot.c")


class Workshop:
    """Builds sketches with the real Arduino core, and puts them on emulated boards."""

    def __init__(self, folder):
        self._folder, self._built = folder, {}
        (folder / "libraries").mkdir()
        (folder / "libraries/Looprig").symlink_to(LIBRARY)
        source, flags = (
            Path(__file__).with_name("emulator.c"),
            ["-O2", "-Wall", "-Wextra", "-Werror"],
        )
        flags += ["-shared", "-fPIC", "-isystem", "/usr/include/simavr"]
        subprocess.run(["cc", *flags, source, "-lsimavr", "-o", folder / "emulator.so"], check=True)
        self.emulator = ctypes.CDLL(str(folder / "emulator.so"))

    def build(self, board, sketch=None):
        """A path, or the text of a sketch. By default, the board's example."""
        sketch = sketch or LIBRARY / f"examples/{board.title()}/{board.title()}.ino"
        if (board, sketch) not in self._built:
            folder, path = self._folder / str(len(self._built)), sketch
            if isinstance(sketch, str):
                (path := folder / "own/own.ino").parent.mkdir(parents=True)
                path.write_text(f"#include <Looprig.h>\n{sketch}")
            options = "-libraries", self._folder / "libraries", "-warnings", "all"
            self._built[board, sketch] = compile_sketch(path, board, folder / "build", *options)
        return self._built[board, sketch]

    def chip(self, board, sketch=None, has_bootloader=False, **options):
        bootloader = self.optiboot() if has_bootloader and board == "uno" else None
        program, _ = self.build(board, sketch)
        return Chip(self.emulator, board, program, bootloader=bootloader, **options)

    def optiboot(self):
        """The Uno's bootloader. Debian's own build of it runs past the end of the flash."""
        built, program = self._folder / "optiboot.elf", self._folder / "optiboot.hex"
        flags = "-mmcu=atmega328p -Os -w -nostartfiles -nostdlib -fno-inline-small-functions"
        flags += " -DF_CPU=16000000L -DBAUD_RATE=115200 -DLED_START_FLASHES=3"
        flags += f" -Wl,--section-start=.text={BOOTLOADER_AT:#x},--section-start=.version=0x7ffe"
        subprocess.run(["avr-gcc", *flags.split(), OPTIBOOT, "-o", built], check=True)
        subprocess.run(["avr-objcopy", "-j", ".text", "-O", "ihex", built, program], check=True)
        return program


@pytest.fixture(scope="session")
def workshop(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("workshop"))
