"""The NeuronGame's model players."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from looprig.core._native import ffi, lib
from looprig.core.cursor import Point
from looprig.core.random import seed_stream

MODELS: Mapping[str, int] = {
    "bayes": lib.LR_BAYES,
    "thompson": lib.LR_THOMPSON,
    "sarsa": lib.LR_SARSA,
    "perceptron": lib.LR_PERCEPTRON,
}
_FOR_CHOICE_ALONE = ("gain", "gate", "least_exploration")


class Belief:
    """What a player makes of its button's direction. Bins are the degrees 0 to 359."""

    def __init__(self) -> None:
        self._belief = ffi.new("lr_belief *")

    def observe(self, displacement: Point) -> None:
        """Takes in how the cursor moved after a press."""
        lib.lr_belief_observe(self._belief, *displacement)
        lib.lr_belief_integrate(self._belief)

    def expected_utility(self, target_bin: int) -> float:
        """The mean utility of a press, if the target lies in this one-degree bin."""
        return lib.lr_belief_expected_utility(self._belief, target_bin)

    def sampled_utilities(self, target_bin: int, count: int, seed: int) -> list[float]:
        """So many draws of that utility."""
        random = ffi.new("lr_random *")
        seed_stream(random, seed, "utilities", 0)
        draw = lib.lr_belief_sampled_utility
        return [draw(self._belief, target_bin, random) for _ in range(count)]


class Group:
    """Players of one model, keyed by seat. Their parameters are those of lr_unit_parameters."""

    def __init__(
        self,
        model: str,
        parameters: Mapping[int, Mapping[str, float]],
        seed: int,
        *,
        period_ns: int,
        jitter: float,
        delay_ns: int,
    ) -> None:
        self._seats = list(parameters)
        self._players = ffi.new("lr_player[]", len(self._seats))
        self._pressers = ffi.new("int[]", len(self._seats))
        self._times_ns = ffi.new("int64_t[]", len(self._seats))
        for seat, player in zip(self._seats, self._players, strict=True):
            player.seat = seat
            player.unit.parameters = {"model": MODELS[model], **parameters[seat]}
            seed_stream(ffi.addressof(player.unit, "random"), seed, "decisions", seat)
            seed_stream(ffi.addressof(player, "pace"), seed, "pace", seat)
        fields = (self._players, len(self._seats), period_ns, jitter, delay_ns)
        self._group = ffi.new("lr_group *", fields)
        self._group.wake_ns = -1

    @property
    def wake_ns(self) -> int | None:
        """When `decide` should be called next, or None if there is no need."""
        wake_ns = self._group.wake_ns
        return None if wake_ns < 0 else wake_ns

    def watch(
        self,
        now_ns: int,
        batch: int,
        trial: int,
        playing: bool,
        cursor: Point,
        target: Point,
        pressed: Sequence[int],
    ) -> None:
        """Shows the players the screen after a change, and the seats whose presses made it."""
        (x, y), (target_x, target_y) = cursor, target
        lib.lr_group_watch(
            self._group,
            now_ns,
            batch,
            trial,
            playing,
            x,
            y,
            target_x,
            target_y,
            pressed,
            len(pressed),
        )

    def decide(self, now_ns: int) -> Iterable[tuple[int, int]]:
        """The seat and the time of each press that has been decided on."""
        count = lib.lr_group_decide(self._group, now_ns, self._pressers, self._times_ns)
        return zip(
            ffi.unpack(self._pressers, count), ffi.unpack(self._times_ns, count), strict=True
        )

    def activation(self, seat: int, target_bin: int) -> float:
        """How good a press looks to a seat's player, if it sees the target in this bin."""
        unit = ffi.addressof(self._players[self._seats.index(seat)], "unit")
        return lib.lr_unit_activation(unit, target_bin)


class Likelihood:
    """A model along one seat's ticks, which have the fields of lr_tick."""

    def __init__(self, model: str, ticks: Iterable[Sequence[Any]]) -> None:
        self._model = MODELS[model]
        self._ticks = ffi.new("lr_tick[]", list(ticks))
        self._inclinations = ffi.new("lr_inclination[]", len(self._ticks))
        self._learnt_with: dict[str, float] | None = None

    def press_probabilities(self, parameters: Mapping[str, float]) -> Sequence[float]:
        """The chance of a press at each tick, for a model with these parameters."""
        unit, count = ffi.new("lr_unit *"), len(self._ticks)
        unit.parameters = {"model": self._model, **parameters}
        learning = {key: value for key, value in parameters.items() if key not in _FOR_CHOICE_ALONE}
        if learning != self._learnt_with:
            self._learnt_with = learning
            seed_stream(ffi.addressof(unit, "random"), 0, "likelihood", 0)
            lib.lr_incline(unit, self._ticks, count, self._inclinations)
        probabilities = array("d", bytes(8 * count))
        out = ffi.from_buffer("double[]", probabilities)
        lib.lr_press_probabilities(
            ffi.addressof(unit, "parameters"), self._inclinations, count, out
        )
        return probabilities
