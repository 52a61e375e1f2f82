import shutil
from pathlib import Path

import pytest


@pytest.fixture
def keeper(tmp_path):
    """Writes an experiment file for the task in tests/support/keeper.py, and gives its name."""
    shutil.copy(Path(__file__).parents[1] / "support/keeper.py", tmp_path)

    def write(code="m1", more="", session="lobby = false", name="e.toml", **settings):
        values = ", ".join(f"{key} = {value}" for key, value in settings.items())
        who = f', participant = "{code}"' if code else ""
        (tmp_path / name).write_text(
            f'task = "keeper:Keeper"\nseed = 1\nsettings = {{ {values} }}\n'
            f'seats = [{{ key = "Space"{who} }}]\n'
            f'[session]\nstand_in = "keeper:Idle"\n{session}\n{more}'
        )
        return name

    return write
