import ast
import subprocess
import sys
from pathlib import Path

import looprig
from looprig.experiment.paradigm import installed_tasks


def test_released_names_are_there():
    released = "Agent Circle InputError Motion Press Rectangle Scene Session Settings Task Text"
    for name in (*released.split(), "Tone", "load"):
        assert getattr(looprig, name).__name__ == name
        assert name in dir(looprig)


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "looprig", "--help"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in loaded
    assert not {"numpy", "pandas", "aiohttp", "asyncio"} & set(loaded)


def test_rules_and_views_import_only_public_names_and_their_own_code():
    root = Path(looprig.__file__).parent
    for task in installed_tasks():
        waiting, seen = [f"looprig.tasks.{task}.{part}" for part in ("rules", "view")], set()
        while waiting:
            seen.add(module := waiting.pop())
            source = root.parent.joinpath(*module.split(".")).with_suffix(".py").read_text("utf-8")
            for node in ast.walk(ast.parse(source)):
                if not (isinstance(node, ast.ImportFrom) and node.module.startswith("looprig")):
                    continue
                if node.module.startswith(f"looprig.tasks.{task}."):
                    waiting += {node.module} - seen
                elif node.module != f"looprig.core.{task}":
                    assert node.module == "looprig", module
                    assert {alias.name for alias in node.names} <= set(looprig.__all__)


def test_every_public_name_is_there():
    assert all(hasattr(looprig, name) for name in looprig.__all__)
