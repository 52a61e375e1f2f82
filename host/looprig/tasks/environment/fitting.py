"""Makes the task's class for one environment, and checks the settings against that environment."""

from collections.abc import Callable
from functools import lru_cache, partial
from importlib import import_module
from typing import Any

from looprig.errors import InputError, choices, needing_extra
from looprig.experiment.validation import PlaceError
from looprig.tasks.environment.hands import WAYS, axes_of, grips_of
from looprig.tasks.environment.rules import Environment
from looprig.tasks.environment.settings import EnvironmentSettings


def task_for(task: Any, settings: EnvironmentSettings) -> type[Environment]:
    """Raises PlaceError, with the setting that does not fit."""
    return _task_for(task.make, settings.model_dump_json())


@lru_cache(32)  # a study makes the same one for each of its groups
def _task_for(make: Callable[..., Any] | None, settings_json: str) -> type[Environment]:
    settings = EnvironmentSettings.model_validate_json(settings_json)
    if bool(make) == bool(settings.name):
        problem = "is only for a registry; remove it" if make else "is missing; add it"
        raise PlaceError("settings.name", problem)
    with needing_extra("rl", "an environment"):
        new_world = partial(import_module(f"{__package__}.world").World, settings, make)
    world = _try_out(new_world)
    if not (rate_hz := settings.rate_hz or world.own_rate_hz) or not 0 < rate_hz <= 200:
        raise PlaceError("settings.rate_hz", "the environment has no rate up to 200; add one")
    seats = len(world.action_spaces)
    for seat in range(seats):
        _check_actions(world, seat, settings)
    names = dict.fromkeys(name for grip in grips_of(settings) for name in grip)
    declarations = {
        "make": make and staticmethod(make),
        "new_world": new_world,
        "fitted_settings": settings,
        "world": world,
        "seat_counts": range(seats, seats + 1),
        "natural_step_s": 1 / rate_hz,
        "buttons": tuple(names) if settings.buttons else (),
        "stick": "stick" if settings.stick else None,
        "is_four_way": bool(settings.stick),
        "__module__": Environment.__module__,
    }
    return type(Environment.__name__, (Environment,), declarations)


def _try_out(new_world: Callable[[], Any]) -> Any:
    try:
        world = new_world()
        world.reset(0)
        world.frame()
    except InputError as error:
        raise PlaceError("settings", str(error)) from None
    except Exception as error:  # an environment may raise anything
        raise PlaceError("settings", f"the environment raised {error!r:.400}") from None
    return world


def _check_actions(world: Any, seat: int, settings: EnvironmentSettings) -> None:
    space, place = world.action_spaces[seat], f"settings.{'stick' if settings.stick else 'buttons'}"
    if axes := axes_of(settings):
        if not (space.shape == (len(axes),) and getattr(space, "is_bounded", bool)()):
            raise PlaceError(
                place, f"gives {len(axes)} numbers for a Box, and the actions are {space}"
            )
        return
    grips = grips_of(settings)
    for name in (name for grip in grips for name in grip):
        if not name or (settings.stick and name not in WAYS):
            cure = choices(name, WAYS) if settings.stick else "give each button a name"
            raise PlaceError(place, f"has {name!r}; {cure}")
    actions = {f"{place}.{'+'.join(grip)}": action for grip, action in grips.items()}
    for where, action in (actions | {"settings.idle": settings.idle}).items():
        if not _is_action(world, seat, action):
            raise PlaceError(where, f"{action} is no action of {space}")


def _is_action(world: Any, seat: int, given: Any) -> bool:
    try:
        return world.action_spaces[seat].contains(world.action(seat, given))
    except (ValueError, OverflowError):
        return False
