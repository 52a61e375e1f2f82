"""Starts the board, and starts it again after an exception."""

import gc
import json

from rigfw.memory import Buffers


def main() -> None:
    """Returns only by Ctrl-C, or if the board cannot be built. Either leaves it to the REPL."""
    with open("rigfw/profile.json") as file:
        profile = json.load(file)
    del profile["file"]  # only the host reads it
    # The compiler has the whole heap, and the rings get what the code has left.
    gc.threshold(8_192)  # collecting often keeps that in one piece
    from rigfw import parts
    from rigfw.board import Board

    parts.load(profile)
    buffers = Buffers(profile)

    fault = None
    while True:
        board = Board(profile, buffers, fault)
        try:
            board.run()
        except Exception as error:
            fault = repr(error)
        board = None
        gc.collect()
