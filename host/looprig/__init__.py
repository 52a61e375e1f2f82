"""looprig: real-time behavioural experiments in which people and models share one loop."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from looprig.agents.own_agent import Agent
    from looprig.analysis.alignment import Alignment
    from looprig.core.cursor import Cursor, Point
    from looprig.core.random import Random
    from looprig.engine.declarations import About
    from looprig.engine.display.controls import Choice, Slider, TextBox
    from looprig.engine.display.presentation import Presentation
    from looprig.engine.display.scene import (
        BACKDROP,
        FAINT_INK,
        INK,
        Circle,
        Image,
        Line,
        Paragraph,
        Polygon,
        Rectangle,
        Scene,
        Shape,
        Sound,
        Text,
        Tone,
    )
    from looprig.engine.display.slides import Slide
    from looprig.engine.rig import Armed, Reflex
    from looprig.engine.stage import BREAK, GRACE_NS, REWARD, Stage, to_ns
    from looprig.engine.task import (
        MAX_SEATS,
        ONE_OR_MORE,
        Answer,
        ChannelSamples,
        Motion,
        Press,
        Settings,
        SignalChange,
        Task,
    )
    from looprig.engine.timers import Timer
    from looprig.errors import InputError
    from looprig.files import read_text
    from looprig.offline.checks.contract import check_contract
    from looprig.record.tables.builders.sync import align
    from looprig.record.tables.session import Session, load
    from looprig.rl.entry import gym_env, parallel_env

__all__ = [
    "BACKDROP", "BREAK", "FAINT_INK", "GRACE_NS", "INK", "MAX_SEATS", "ONE_OR_MORE", "REWARD",
    "About", "Agent", "Alignment", "Answer", "Armed", "ChannelSamples", "Choice", "Circle",
    "Cursor", "Image", "InputError", "Line", "Motion", "Paragraph", "Point", "Polygon",
    "Presentation", "Press", "Random", "Rectangle", "Reflex", "Scene", "Session", "Settings",
    "Shape", "SignalChange", "Slide", "Slider", "Sound", "Stage", "Task", "Text", "TextBox",
    "Timer", "Tone",
    "align", "check_contract", "gym_env", "load", "parallel_env", "read_text", "to_ns",
]  # fmt: skip

# Imported on first use, so that a live session and the command line start without pandas.
_HOMES = {
    "engine.task": (
        "Task", "Settings", "Press", "Motion", "Answer", "SignalChange", "ChannelSamples",
        "MAX_SEATS", "ONE_OR_MORE",
    ),
    "engine.stage": ("Stage", "to_ns", "BREAK", "REWARD", "GRACE_NS"),
    "engine.timers": ("Timer",),
    "engine.rig": ("Reflex", "Armed"),
    "engine.display.slides": ("Slide",),
    "engine.display.presentation": ("Presentation",),
    "engine.declarations": ("About",),
    "engine.display.scene": (
        "Scene", "Circle", "Rectangle", "Text", "Line", "Polygon", "Image", "Paragraph", "Tone",
        "Sound", "Shape", "BACKDROP", "INK", "FAINT_INK",
    ),
    "engine.display.controls": ("Choice", "Slider", "TextBox"),
    "agents.own_agent": ("Agent",),
    "core.random": ("Random",),
    "core.cursor": ("Cursor", "Point"),
    "record.tables.session": ("load", "Session"),
    "record.tables.builders.sync": ("align",),
    "analysis.alignment": ("Alignment",),
    "offline.checks.contract": ("check_contract",),
    "rl.entry": ("parallel_env", "gym_env"),
    "files": ("read_text",),
    "errors": ("InputError",),
}  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"looprig.{module}"), name)
    raise AttributeError(f"module 'looprig' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
