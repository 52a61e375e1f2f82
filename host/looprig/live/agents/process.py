"""The process of a user's agents. It reads pickled requests, and answers each "decide"."""

import os
import pickle
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from typing import BinaryIO

import psutil

from looprig.agents.paced import Minds
from looprig.experiment.experiment import Experiment
from looprig.experiment.own_code import blame


def _serve(requests: BinaryIO, answers: BinaryIO) -> None:
    document, folder, name = pickle.load(requests)
    experiment = Experiment.from_document(document, "the experiment", folder=folder)
    seats = experiment.models()[name]
    first = seats[min(seats)]
    assert first.kind
    try:
        parameters = {number: seat.parameters for number, seat in seats.items()}
        begin = partial(
            Minds, first.kind.own_class, experiment.paradigm.task, parameters, experiment.seed
        )
        minds = None
        while True:
            match pickle.load(requests):
                case ("see", views, pressed) if minds:
                    minds.see(views, pressed)
                case ("decide", due) if minds:
                    pickle.dump(list(minds.decide(due, now_ns=0)), answers)
                case _:
                    minds = begin()
    except Exception as error:
        pickle.dump(blame([name], error), answers)


def _end_with_parent(parent: int) -> None:
    """An agent that hangs never gets to see the end of its input."""
    while psutil.pid_exists(parent):
        time.sleep(1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    with os.fdopen(os.dup(1), "wb", buffering=0) as out, suppress(BrokenPipeError, EOFError):
        os.dup2(2, 1)  # what the agent prints goes to the terminal
        _serve(sys.stdin.buffer, out)
