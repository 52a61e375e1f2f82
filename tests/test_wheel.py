import os
import shutil
import subprocess
import sys

import pytest

from tests.support.parts import ROOT


@pytest.mark.timeout(900)
def test_wheel_passes_its_selftest_and_deploys_in_a_clean_environment(lab, monkeypatch):
    source, venv = lab.folder / "source", lab.folder / "venv"
    built = shutil.ignore_patterns(".*", "build", "*.so", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, source, ignore=built)
    subprocess.run([sys.executable, "-m", "build", source, "-o", lab.folder], check=True)
    shutil.rmtree(source)
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    (wheel,) = lab.folder.glob("*.whl")
    subprocess.run([venv / "bin/pip", "install", "--quiet", "--no-compile", wheel], check=True)

    monkeypatch.delitem(os.environ, "PYTHONPATH", raising=False)
    lab.looprig = [venv / "bin/looprig"]
    lab.run("selftest").says("works on")
    lab.unix_pico("pico")
    lab.run("device", "deploy", "pico", "--profile", "box").says("as a box")
    lab.run("device", "deploy", "--profile", "uno", "--sketch", "box")
    assert (lab.folder / "box/src/core/link/framing.c").is_file()
    pages = {path.name for path in venv.rglob("looprig/live/web/pages/**/*")}
    sources = {path.name for path in (ROOT / "host/looprig/live/web/pages").rglob("*")}
    assert pages == sources - {"messages.d.ts"}  # which only the checker reads
