"""Writes the files with which a user's new task begins."""

import keyword
import re
import sys
from importlib.metadata import packages_distributions
from importlib.resources import files
from pathlib import Path
from string import Template

from looprig.errors import InputError
from looprig.files import filling


def write_skeleton(name: str, folder: Path) -> list[Path]:
    """A task with its agent, an experiment file and a test: all three, or none."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,40}", name) or keyword.iskeyword(name):
        raise InputError(f"{name}: name a task like my_task, in small letters, digits and '_'")
    if name in (*sys.stdlib_module_names, *packages_distributions()):
        raise InputError(f"{name}: Python has a module of that name; choose another")
    names = {"module": name, "Task": name.title().replace("_", "") + "Task"}
    targets = {
        "task.txt": f"{name}.py",
        "experiment.txt": f"{name}.toml",
        "test.txt": f"test_{name}.py",
    }
    with filling(folder) as draft:
        for template, target in targets.items():
            text = files(__name__).joinpath(template).read_text(encoding="utf-8")
            (draft / target).write_text(Template(text).substitute(names), encoding="utf-8")
    return [folder / target for target in targets.values()]
