"""Starts the board, and starts it again after an exception."""

import gc
import json

from rigfw.memory import Buffers


def main() -> None:
    """Returns only by Ctrl-C, or if the board cannot be built. Either leaves it to the REPL."""
    with open("rigfw/profile.json") as file:
        profile = json.load(file)
    buffers = Buffers(profile)  # first, because compiling the rest fragments the heap
    gc.threshold(8_192)  # collecting often keeps what remains in one piece
    from rigfw.board import Board

    fault = None
    while True:
        board = Board(profile, buffers, fault)
        try:
            board.run()
        except Exception as error:
            fault = repr(error)
        board = None
        gc.collect()
