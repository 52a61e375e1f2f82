"""Keeps the computer from sleeping. The hold ends with this process, however that ends."""

import asyncio
import ctypes
import logging
import shutil
import sys

from looprig.system.children import dismiss, spawn

# Each holds on for as long as `cat` runs, which is until its input closes.
_HOLDERS = (
    ("caffeinate", "-dis", "cat"),
    ("systemd-inhibit", "--what=sleep:idle", "--who=looprig", "--why=A session is running", "cat"),
)
_ES_CONTINUOUS, _ES_SYSTEM_AND_DISPLAY_REQUIRED = 0x80000000, 0x3
_log = logging.getLogger(__name__)


async def keep_awake() -> None:
    """Runs until it is cancelled."""
    if sys.platform == "win32":
        set_state = ctypes.windll.kernel32.SetThreadExecutionState
        set_state(_ES_CONTINUOUS | _ES_SYSTEM_AND_DISPLAY_REQUIRED)
        try:
            await asyncio.Event().wait()
        finally:
            set_state(_ES_CONTINUOUS)
    for command in _HOLDERS:
        if shutil.which(command[0]):
            holder = spawn(*command, quiet=True)
            try:
                while holder.poll() is None:
                    await asyncio.sleep(0.5)
            finally:
                dismiss(holder, patience_s=1)
    _log.info("This computer cannot be kept awake from here: see that it is not set to sleep.")
