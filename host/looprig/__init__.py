"""looprig: real-time behavioural experiments in which people and models share one loop."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from looprig.agents.paced import Agent
    from looprig.engine.declarations import About
    from looprig.engine.scene import Circle, Rectangle, Scene, Text, Tone
    from looprig.engine.task import Motion, Press, Settings, Task
    from looprig.errors import InputError
    from looprig.record.tables.session import Session, load

__all__ = [
    "About", "Agent", "Circle", "InputError", "Motion", "Press", "Rectangle", "Scene", "Session",
    "Settings", "Task", "Text", "Tone", "load",
]  # fmt: skip

# Imported on first use, so that a live session and the command line start without pandas.
_HOMES = {
    "agents.paced": ("Agent",),
    "engine.declarations": ("About",),
    "engine.scene": ("Circle", "Rectangle", "Scene", "Text", "Tone"),
    "engine.task": ("Motion", "Press", "Settings", "Task"),
    "errors": ("InputError",),
    "record.tables.session": ("Session", "load"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"looprig.{module}"), name)
    raise AttributeError(f"module 'looprig' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
