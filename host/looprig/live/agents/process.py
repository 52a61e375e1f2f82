"""The process of a user's agents, or of trained policies. It reads and writes pickled messages."""

import asyncio
import os
import pickle
import sys
import threading
import time
from contextlib import suppress
from typing import BinaryIO, NoReturn

import psutil

from looprig.agents.paced import Mind, Thinking, Verdict
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.own.own_code import blame
from looprig.live.agents.messages import Begin, Decide, Failure, Reply, Request, See, Verdicts
from looprig.system.coroutines import background_loop


class _Minds:
    """Slow ones take all requests in an event loop, and think there side by side."""

    def __init__(self, experiment: Experiment, name: str, replies: BinaryIO) -> None:
        self._experiment, self._name, self._replies = experiment, name, replies
        self._minds: dict[int, Mind] = {}
        self._life = 0
        self._thinking: set[asyncio.Task[None]] = set()

    def take(self, request: Request) -> None:
        try:
            match request:
                case Begin(life):
                    for thinking in self._thinking:
                        thinking.cancel()
                    self._life, self._minds = life, self._experiment.minds(self._name)
                case See(views, pressed):
                    for seat, mind in self._minds.items():
                        mind.see(views[seat], seat in pressed)
                case Decide(seats):
                    self._decide({seat: self._minds[seat].decide() for seat in seats})
        except Exception as error:
            self.fail(error)

    def fail(self, error: Exception) -> NoReturn:
        is_explained = isinstance(error, InputError)
        self._reply(Failure(str(error) if is_explained else blame([self._name], error)))
        sys.stdout.flush()
        os._exit(0)

    def _decide(self, decisions: dict[int, Verdict | Thinking]) -> None:
        ready: dict[int, Verdict] = {}
        for seat, decision in decisions.items():
            if isinstance(decision, Verdict):
                ready[seat] = decision
            else:
                self._thinking.add(thinking := asyncio.create_task(self._await(seat, decision)))
                thinking.add_done_callback(self._thinking.discard)
        if len(ready) == len(decisions):
            self._reply(Verdicts(self._life, ready))

    async def _await(self, seat: int, decision: Thinking) -> None:
        life = self._life
        try:
            self._reply(Verdicts(life, {seat: await decision}))
        except Exception as error:
            self.fail(error)

    def _reply(self, reply: Reply) -> None:
        with suppress(BrokenPipeError):  # the session is over
            self._replies.write(pickle.dumps(reply))
            self._replies.flush()


def _serve(requests: BinaryIO, replies: BinaryIO) -> None:
    document, folder, name = pickle.load(requests)
    experiment = Experiment.from_document(document, "the experiment", folder=folder)
    minds = _Minds(experiment, name, replies)
    is_slow = any(rhythm.patience_s for rhythm in experiment.rhythms(name).values())
    while True:
        try:
            request = pickle.load(requests)
        except EOFError:
            return
        except Exception as error:  # a view is made of the user's classes
            minds.fail(error)
        if is_slow:
            background_loop().call_soon_threadsafe(minds.take, request)
        else:
            minds.take(request)


def _end_with_parent(parent: int) -> None:
    """An agent that hangs never gets to see the end of its input."""
    while psutil.pid_exists(parent):
        time.sleep(1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    with suppress(BrokenPipeError, EOFError), os.fdopen(os.dup(1), "wb") as out:
        os.dup2(2, 1)  # what the agent prints goes to the terminal
        _serve(sys.stdin.buffer, out)
