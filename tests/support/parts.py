"""Finds the real parts. One that is missing skips a test, or in CI fails it."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
VECTORS = json.loads((ROOT / "protocol/vectors.json").read_text())


def released_firmware():
    """The files of release 0.1.0, by their paths on a board."""
    with zipfile.ZipFile(ROOT / "tests/device/firmware-0.1.0.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist() if name.endswith(".py")}


def missing(part, how_to_get_it):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {part}: {how_to_get_it}")


def find(names, how_to_get_it):
    return next(filter(None, map(shutil.which, names)), None) or missing(names[0], how_to_get_it)


def micropython():
    return find(["micropython"], "install micromamba and run `make test`, which then fetches it")


def mosquitto():
    return find(["mosquitto"], "install the package mosquitto, from your system or conda-forge")


def webassembly_micropython():
    module = ROOT / ".tools/node_modules/@micropython/micropython-webassembly-pyscript"
    if not module.exists():
        missing("MicroPython for WebAssembly", "`make test` installs it from npm")
    return module / "micropython.mjs"


def chromium():
    return find(["chromium", "chromium-browser", "google-chrome"], "install the package chromium")


def xvfb():
    return find(["Xvfb"], "install the package xvfb")


def xdotool():
    return find(["xdotool"], "install the package xdotool")
