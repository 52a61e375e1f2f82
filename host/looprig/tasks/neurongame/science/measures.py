"""The paper's measures, for a whole group or for some of its seats.

Each is a function of sums per batch, so that batches can be resampled by weighting them.
"""

import math

import numpy as np

from looprig.analysis.intervals import Estimate, bootstrap, mean_of_known, ratio
from looprig.analysis.reporting.measures import SHARE, SIGNED_SHARE, Measure, bounds_of
from looprig.tasks.neurongame.science.pairs import Pairs
from looprig.tasks.neurongame.science.ticks import Play, Ticks
from looprig.tasks.neurongame.science.tuning import SETTLED, Tuning, decoding_error

_COUNT, _ANGLE = (1, math.inf), (0, math.pi)
_PAIRS = "batches in which two players often press in the same tick"
_CORRELATION = "How much players with {} directions press in the same ticks, from -1 to 1."
_SYNCHRONY = "The share of spikes that players with {} directions make close together."
MEASURES = {
    "success_rate": Measure(
        "Success rate",
        "Of the ticks in which the cursor moved, the share that came closer to the target. "
        "Chance is 0.5.",
        SHARE,
        ".3f",
    ),
    "correct_response_rate": Measure(
        "Correct-response rate",
        "The share of presses whose own step led closer to the target. Chance is 0.5.",
        SHARE,
        ".3f",
    ),
    "cooperation": Measure(
        "Cooperation",
        "The paper's ζ. It is above 0 if pairs who press together also succeed together.",
        SIGNED_SHARE,
        ".5f",
        _PAIRS,
    ),
    "correlation_nearest": Measure(
        "Correlation of neighbours",
        _CORRELATION.format("neighbouring"),
        SIGNED_SHARE,
        ".3f",
        _PAIRS,
    ),
    "correlation_opposite": Measure(
        "Correlation of opposites", _CORRELATION.format("opposite"), SIGNED_SHARE, ".3f", _PAIRS
    ),
    "synchronisation_nearest": Measure(
        "Synchronisation of neighbours", _SYNCHRONY.format("neighbouring"), SHARE, ".3f", _PAIRS
    ),
    "synchronisation_opposite": Measure(
        "Synchronisation of opposites", _SYNCHRONY.format("opposite"), SHARE, ".3f", _PAIRS
    ),
    "learning_duration": Measure(
        "Learning duration (spikes)",
        "The spikes after which 70% of the players have learnt: their preferred angle stays "
        "within 90° of their own direction. ∞ means that fewer ever did.",
        _COUNT,
        ".0f",
    ),
    "learning_speed": Measure(
        "Learning speed (per spike)", "A player's chance of learning at each spike.", SHARE, ".4f"
    ),
    "settling": Measure(
        "Settling (spikes)",
        "The spikes until the preferred angles are close to their final values.",
        _COUNT,
        ".0f",
    ),
    "sta_error": Measure(
        "Error of the preferred angle (rad)",
        "How far it lies from the player's own direction, at the end of a batch.",
        _ANGLE,
        ".3f",
    ),
    "final_stv": Measure(
        "Spread of the preferred angle",
        "The circular variance of the target's angle at a player's spikes: the paper's STV.",
        SHARE,
        ".3f",
    ),
    "decoding_error": Measure(
        "Decoding error (rad)",
        "How far the sum of the players' preferred angles misses the way to the target.",
        _ANGLE,
        ".3f",
    ),
    "press_rate": Measure(
        "Spikes per tick", "The share of ticks in which a player presses.", SHARE, ".3f"
    ),
    "ticks_per_batch": Measure("Ticks per batch", "The mean length of a batch.", _COUNT, ".0f"),
}
REACHED = Measure("Targets reached", "The share of trials that ended at the target.", SHARE)
BOUNDS = bounds_of(MEASURES)
_LEARNT_SHARE = 0.7


class Run:
    """One session at one bin width."""

    def __init__(self, play: Play, bin_s: float) -> None:
        self.play = play
        self.ticks = ticks = Ticks(play, bin_s)
        self.pairs = Pairs.by_slot(ticks)
        self.tuning = Tuning.of(ticks)
        self.press_batch = ticks.batch[ticks.press_tick]
        own_step = play.step_px * np.exp(1j * play.angles_rad[self.press_batch, ticks.press_seat])
        to_target = ticks.to_target[ticks.press_tick]
        self.is_correct = np.abs(to_target - own_step) < np.abs(to_target)

    def group(self) -> "Tally":
        """The tally of all seats."""
        return Tally(self, np.ones(self.play.slots.shape, bool), is_group=True)

    def seat(self, seat: int) -> "Tally":
        """Of a seat that a person has held, only what the person did."""
        is_human = bool(self.play.is_human[:, seat].any())
        units, presses = self._of_kind(is_human)
        is_seat = np.arange(units.shape[1]) == seat
        return Tally(self, units & is_seat, presses & (self.ticks.press_seat == seat))

    def kinds(self) -> dict[str, "Tally"]:
        """A tally for the people and one for the agents, if there are any."""
        masks = {"human": self._of_kind(is_human=True), "agent": self._of_kind(is_human=False)}
        return {
            kind: Tally(self, *mask)
            for kind, mask in masks.items()
            if mask[0].any() or mask[1].any()
        }

    def _of_kind(self, is_human: bool) -> tuple[np.ndarray, np.ndarray]:
        """The units and the presses. A batch that a person shared with a stand-in is neither's."""
        play = self.play
        units = play.is_human & ~play.is_agent if is_human else play.is_agent & ~play.is_human
        return units, play.presses["is_human"].to_numpy() == is_human


class Tally:
    """The sums of the chosen units (batch by seat), and of their presses unless others are named.

    Their success is that of the ticks in which one of them pressed. Their pairs are those with
    every other player, pooled by the angle between the two.
    """

    def __init__(
        self,
        run: Run,
        is_chosen: np.ndarray,
        presses: np.ndarray | None = None,
        is_group: bool = False,
    ) -> None:
        ticks, tuning, batches = run.ticks, run.tuning, len(is_chosen)
        if presses is None:
            presses = is_chosen[run.press_batch, ticks.press_seat]
        moving = np.unique(ticks.press_tick[presses])
        moving = moving[ticks.is_moving[moving]]

        def count(batch: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return np.bincount(batch, values, batches), np.bincount(batch, minlength=batches)

        def over(is_counted: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return count(np.nonzero(is_counted)[0], values[is_counted])

        spiked, is_learnt = is_chosen & (tuning.spikes > 0), np.isfinite(tuning.duration)
        error = np.abs(np.angle(tuning.final * np.exp(-1j * run.play.angles_rad)))
        decoding = decoding_error(ticks, np.where(is_chosen, tuning.final, 0))
        lengths = run.pairs.ticks[:, 0, 0]
        exposure = np.where(is_learnt, tuning.duration, tuning.spikes)
        self._ratios = {
            "success_rate": count(ticks.batch[moving], ticks.approach[moving] > 0),
            "correct_response_rate": count(run.press_batch[presses], run.is_correct[presses]),
            # The most likely rate of an exponential, if those who never learnt ran out of time.
            "learning_speed": ((is_chosen & is_learnt).sum(1), (exposure * is_chosen).sum(1)),
            "sta_error": over(spiked, error),
            "final_stv": over(spiked, 1 - np.abs(tuning.final)),
            "decoding_error": over(~np.isnan(decoding), decoding),
            "press_rate": ((tuning.spikes * is_chosen).sum(1), lengths * is_chosen.sum(1)),
            "ticks_per_batch": (lengths, np.ones(batches)),
        }
        slots = np.zeros_like(is_chosen)
        np.put_along_axis(slots, run.play.slots, is_chosen, axis=1)
        self._around = run.pairs.around(slots)
        self._distinct = run.pairs.distinct() if is_group else None
        order = np.argsort(tuning.duration[is_chosen])
        self.durations = tuning.duration[is_chosen][order]
        self._duration_batch = np.nonzero(is_chosen)[0][order]
        self._agreement, self._spiked = tuning.agreement(is_chosen), spiked.sum(1)
        self._once = np.ones((1, batches))

    def values(self) -> dict[str, float]:
        """Each measure, without an interval."""
        return {name: float(values[0]) for name, values in self._weighted(self._once).items()}

    def estimates(self) -> dict[str, Estimate]:
        """Each measure, with an interval from resampling the batches."""
        return bootstrap(self._weighted, self._once.size, BOUNDS)

    def by_angle(self) -> tuple[np.ndarray, np.ndarray]:
        """Correlation and synchronisation with the partner 1, 2 and so on slots further round."""
        around = self._around.pooled(self._once)
        return around.correlation[0], around.mean_synchronisation[0]

    def unsettled(self, weights: np.ndarray | None = None) -> np.ndarray:
        """After each number of spikes, the circular variance of the STAs about their final ones."""
        weights = self._once if weights is None else weights
        return 1 - ratio(np.abs(weights @ self._agreement), (weights @ self._spiked)[:, None])

    def _weighted(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        found = {name: ratio(weights @ a, weights @ b) for name, (a, b) in self._ratios.items()}
        around = self._around.pooled(weights)
        pairs = self._distinct.pooled(weights) if self._distinct else around
        found["cooperation"] = pairs.cooperation
        partners = around.both.shape[1]
        for name, curve in (
            ("correlation", around.correlation),
            ("synchronisation", around.mean_synchronisation),
        ):
            found[f"{name}_nearest"] = mean_of_known(curve[:, [0, -1]], 1)
            found[f"{name}_opposite"] = mean_of_known(
                curve[:, [(partners - 1) // 2, partners // 2]], 1
            )

        units = np.c_[np.zeros(len(weights)), weights[:, self._duration_batch]].cumsum(1)
        reached = np.argmax(units >= _LEARNT_SHARE * units[:, -1:] - 1e-9, axis=1)
        found["learning_duration"] = np.r_[np.nan, self.durations][reached]
        is_settled = self.unsettled(weights) < SETTLED
        found["settling"] = np.where(is_settled.any(1), is_settled.argmax(1) + 1, np.nan)
        return {name: found[name] for name in MEASURES}
