"""Finds the user's data folder."""

import os
from pathlib import Path

from platformdirs import user_data_path


def data_folder() -> Path:
    """Where looprig keeps what lasts from one session to the next."""
    return Path(os.environ.get("LOOPRIG_DATA") or user_data_path("looprig"))
