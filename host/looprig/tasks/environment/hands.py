"""Which action a seat's buttons or its stick stand for, and the other way round."""

from collections.abc import Sequence

from looprig import Point
from looprig.tasks.environment.settings import Action, EnvironmentSettings

WAYS = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}
_PUSHED = 0.4  # of a stick's full deflection


def grips_of(settings: EnvironmentSettings) -> dict[tuple[str, ...], Action]:
    """The action of each button, way of the stick or combination of them."""
    actions = settings.buttons or (settings.stick if isinstance(settings.stick, dict) else {})
    return {
        tuple(name.strip() for name in names.split("+")): action
        for names, action in actions.items()
    }


def axes_of(settings: EnvironmentSettings) -> Sequence[tuple[int, int]]:
    """For each number of an action that follows the stick: which axis it is, and its sign."""
    names = settings.stick if isinstance(settings.stick, list) else []
    return [("xy".index(name[-1]), -1 if name[0] == "-" else 1) for name in names]


class Hand:
    """What one seat does. A press that is over before the next step still counts for that step."""

    def __init__(self, settings: EnvironmentSettings) -> None:
        self._grips, self._axes, self._idle = grips_of(settings), axes_of(settings), settings.idle
        self._held: list[str] = []  # in the order of their presses, as is the next
        self._pressed: list[str] = []
        self._deflection: Point = (0, 0)

    def press(self, name: str) -> None:
        """Notes that a button has gone down."""
        self._held = [*(held for held in self._held if held != name), name]
        self._pressed.append(name)

    def release(self, name: str) -> None:
        """Notes that a button has gone up."""
        self._held = [held for held in self._held if held != name]

    def move(self, deflection: Point) -> None:
        """Notes the stick's position. Pushed far enough, it counts as a direction's button."""
        self._deflection = deflection
        for name, way in WAYS.items():
            if way[0] * deflection[0] + way[1] * deflection[1] < _PUSHED:
                self.release(name)
            elif name not in self._held:
                self.press(name)

    def shares(self) -> list[float]:
        """How far each number of a Box is from its middle, from -1 to 1."""
        return [sign * self._deflection[axis] for axis, sign in self._axes]

    def take_action(self) -> Action:
        """The largest combination wins, and then the newest press."""
        age = {name: order for order, name in enumerate([*self._held, *self._pressed])}
        self._pressed.clear()
        made = [grip for grip in self._grips if age.keys() >= set(grip)]
        if not made:
            return self._idle
        return self._grips[max(made, key=lambda grip: (len(grip), max(map(age.__getitem__, grip))))]
