"""Steps an environment at a steady rate, with the actions that the seats make."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar

from looprig import About, Motion, Press, Scene, Stage, Task, to_ns
from looprig.tasks.environment.hands import Hand, axes_of
from looprig.tasks.environment.settings import EnvironmentSettings
from looprig.tasks.environment.view import Phase, State, View, draw


@dataclass(frozen=True, slots=True)
class Episode:
    """An episode of the environment."""

    episode: Annotated[int, About("The episode, from 0")]
    env_seed: Annotated[int, About("What the environment was reset with")]


@dataclass(frozen=True, slots=True)
class Outcome:
    """How an episode went."""

    steps: Annotated[int, About("How many steps it had")]
    mean_return: Annotated[float, About("The sum of a seat's rewards, averaged over the seats")]


@dataclass(frozen=True, slots=True)
class StepRow:
    """A seat's part in a step of the environment."""

    episode: Annotated[int, About("The episode, from 0", tells_of_others=False)]
    step: Annotated[int, About("The step of the episode, from 0", tells_of_others=False)]
    seat: Annotated[int, About("The seat, from 0")]
    action: Annotated[Any, About("What the environment was given", tells_of_others=False)]
    reward: Annotated[float, About("What it gave back")]
    observation_crc: Annotated[int, About("The CRC-32 of the observation after the step")]


class Environment(Task[EnvironmentSettings, View]):
    """Each environment gets a subclass, with its seats, its controls and its rate."""

    settings_type = EnvironmentSettings
    follows_levels = True
    events = ("step",)
    tables: ClassVar = {"trials": Episode, "outcomes": Outcome, "env_steps": StepRow}
    varying_settings = ("episodes",)
    make: ClassVar[Callable[..., Any] | None] = None
    """The user's own function that makes the environment."""
    new_world: ClassVar[partial[Any]]
    fitted_settings: ClassVar[EnvironmentSettings]
    world: ClassVar[Any]
    """One that is never played, and only tells the spaces."""

    def __init__(self, stage: Stage, settings: EnvironmentSettings) -> None:
        super().__init__(stage, settings)
        self._world = type(self).new_world()
        self._hands = [Hand(settings) for _ in range(stage.seats)]
        self._phase: Phase = "waiting"
        self._finished = self._episode = self._step = 0
        self._scores = [0.0] * stage.seats
        self._return = 0.0
        self._frame: Any = None

    def start(self) -> None:
        if self._finished == self.settings.episodes:
            self._phase = "finished"
            self.stage.finish()
            return
        plan = Episode(self._finished, self.stage.random("episodes").below(2**31))
        self._world.reset(plan.env_seed)
        self._phase, self._frame = "ready", None
        self._episode, self._step, self._return = plan.episode, 0, 0.0
        self._on_the_beat(self.settings.ready_s, lambda: self._begin(plan))

    def on_press(self, press: Press) -> None:
        self._hands[press.seat].press(press.control)

    def on_release(self, release: Press) -> None:
        self._hands[release.seat].release(release.control)

    def on_motion(self, motion: Motion) -> None:
        for deflection in motion.deflections:
            self._hands[motion.seat].move(deflection)

    def on_skip(self) -> None:
        self._end()

    def progress(self) -> dict[str, object]:
        episode = f"{self._episode + 1} of {self.settings.episodes}"
        return {"Episode": episode, "Step": self._step, "Return": f"{self._return:.4g}"}

    def state(self) -> State:
        return State(self._phase, self._episode, self._step)

    def observe(self, seat: int) -> View:
        return View(self._phase, self._episode, self._step, self._world.observations[seat])

    def scene(self) -> Scene:
        if self._frame is None and self._phase != "waiting":
            self._frame = self._world.frame()
        return draw(self.state(), self._frame, self.settings.episodes, self.stage.text)

    def score(self, seat: int) -> float:
        return self._scores[seat]

    def _on_the_beat(self, least_s: float, action: Callable[[], None]) -> None:
        """Policies are asked on the same beat, and so have a whole step to answer in."""
        period_ns = to_ns(self.natural_step_s)
        self.stage.at(((self.stage.now_ns + to_ns(least_s)) // period_ns + 1) * period_ns, action)

    def _begin(self, plan: Episode) -> None:
        self._phase = "playing"
        for hand in self._hands:
            hand.take_action()  # taps from before the episode do not count
        self.stage.begin_trial(plan)
        self._on_the_beat(0, self._take_a_step)

    def _take_a_step(self) -> None:
        world = self._world
        actions = {seat: self._action_of(seat) for seat in world.playing}
        rewards = world.step(actions)
        for seat in sorted(actions.keys() | rewards.keys()):
            reward = rewards.get(seat, 0.0)
            self._scores[seat] += reward
            self._return += reward / self.stage.seats
            result = actions.get(seat), reward, world.checksum(seat)
            self.stage.emit("env_steps", StepRow(self._episode, self._step, seat, *result))
        self.stage.mark("step")
        self._step, self._frame = self._step + 1, None
        if world.playing:
            self._on_the_beat(0, self._take_a_step)
        else:
            self._end()

    def _action_of(self, seat: int) -> Any:
        hand = self._hands[seat]
        action = hand.take_action()
        if axes_of(self.settings):
            return self._world.scaled(seat, hand.shares())
        return self._world.action(seat, action)

    def _end(self) -> None:
        self.stage.end_trial(Outcome(self._step, self._return))
        self._phase, self._finished = "over", self._episode + 1
        self.stage.after(self.settings.rest_s, self.start)
