"""Plays a script of signals and channels into a simulation."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from looprig.agents.agent import Plan, Supply
from looprig.agents.scheduler import Player
from looprig.engine.stage import to_ns
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.tables.scripts import Allowed, read_script

_ANY_VALUE = -1e15, 1e15


class _Script:
    """It is begun anew after the practice, and then leaves out what has passed."""

    def __init__(self, supplies: Sequence[Supply]) -> None:
        self._supplies = supplies

    def watch(
        self, now_ns: int, observe: Callable[[int], Any], pressed: Sequence[int]
    ) -> int | None:
        return now_ns if self._supplies else None

    def act(self, now_ns: int) -> Plan:
        supplies, self._supplies = self._supplies, ()
        return Plan([supply for supply in supplies if supply.time_ns >= now_ns])


def script_player(path: Path, experiment: Experiment) -> Player:
    """Its inputs have the task's names or the board's, so a virtual board's script will do."""
    task = experiment.paradigm.task
    session, heard = experiment.file.session, (*task.signals, *task.channels)
    allowed: dict[str, Allowed] = dict.fromkeys(task.signals)
    allowed.update(dict.fromkeys(task.channels, _ANY_VALUE))
    if not allowed:
        raise InputError(f"--script: {experiment.file.task} has no signals or channels to give")
    if session.start_on:
        allowed[session.start_on] = None
    names = {wire.pin: name for name, wire in experiment.file.wires.items() if name in allowed}
    names |= {name: name for name in allowed}
    cues = read_script(path, {alias: allowed[name] for alias, name in names.items()})
    triggers_s = [cue.time_s for cue in cues if cue.value and names[cue.input] == session.start_on]
    start_s = next(iter(triggers_s[session.start_at_edge - 1 :]), 0)
    supplies = [
        Supply(None, names[cue.input], cue.value, to_ns(cue.time_s - start_s))
        for cue in cues
        if names[cue.input] in heard
    ]
    return Player(lambda _holds: _Script(supplies), "script", ())
