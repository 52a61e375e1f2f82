"""Makes sure that what was written is on the disk."""

import os
import sys


def sync(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's own cache. Raises OSError."""
    if sys.platform == "darwin":
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError:  # a network drive may not have it
            os.fsync(descriptor)
    else:
        os.fsync(descriptor)
