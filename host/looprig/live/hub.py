"""The heart of a live session: each input goes through the engine, then out to all who follow."""

import logging
from collections.abc import Awaitable, Callable

from looprig.agents.scheduler import Scheduler
from looprig.alarm import now_ns, precise_alarm
from looprig.engine.engine import RUNNING, Status, Step
from looprig.engine.inputs import Action, Input, Pause, Play, Signal
from looprig.engine.scene import Scene
from looprig.engine.stage import Event
from looprig.live.mqtt import Publisher
from looprig.live.notices import marked_as_practice
from looprig.live.recorder import Recorder
from looprig.live.states import States
from looprig.record.format.entries import Entry

_LONGEST_SLEEP_NS = 200_000_000
_STALL_NS = 700_000_000
_ENDED = Status.ENDED
_log = logging.getLogger(__name__)

Tap = Callable[[Step, int], None]
"""Sees each step before anything else does, with the time at which a board's last bytes came."""


class Hub:
    """`on_end` is called with None when the task is over, or with what was raised.

    `notice` gives the scene while the task does not play.
    """

    def __init__(
        self,
        scheduler: Scheduler,
        recorder: Recorder,
        publisher: Publisher,
        publishes_events: bool,
        on_end: Callable[[Exception | None], None],
    ) -> None:
        self.engine = scheduler.engine
        self.states = States(self.engine, publisher)
        self.on_event: list[Callable[[Event], None]] = []
        self.on_step: list[Callable[[Step], None]] = []
        self.notice: Callable[[], Scene] = lambda: Scene(1, 1, ())
        self.tap: Tap | None = None
        self.received_ns = 0
        self._scheduler = scheduler
        self._scheduler.on_step = self._follow
        self._recorder = recorder
        self._publish_event = publisher.publish_event if publishes_events else None
        self._on_end = on_end
        self._alarm = precise_alarm(self._advance)
        self._awake_ns = now_ns()
        self._due_ns = 0
        self._has_ended = False
        self.states.show(self._awake_ns)

    def apply(self, input: Input) -> None:
        try:
            applied_ns = self._wake()
            if has_run := applied_ns >= self._due_ns:
                self._scheduler.fire_timers(applied_ns)
            if self._scheduler.apply(applied_ns, input) or has_run:
                self._set_alarm()
        except Exception as error:
            self._on_end(error)

    async def guard(self, feed: Callable[[], Awaitable[None]]) -> None:
        """Feeds a page until it has gone. What the task raises meanwhile ends the session."""
        try:
            await feed()
        except ConnectionError:
            pass
        except Exception as error:
            self._on_end(error)

    def note(self, entry: Entry) -> None:
        """Records what is no business of the engine's."""
        self._recorder.write(entry, now_ns())

    def scene(self) -> tuple[int, Scene]:
        """The scene, and the number of the newest state."""
        if self.engine.status is not RUNNING:
            return self.states.seq, self.notice()
        scene = self.engine.task.scene()
        if self.engine.stage.is_practice:
            scene = marked_as_practice(scene)
        return self.states.seq, scene

    def close(self) -> None:
        self._alarm.close()
        self.states.close()

    def _advance(self) -> None:
        try:
            self._scheduler.advance(self._wake())
            self._set_alarm()
        except Exception as error:
            self._on_end(error)

    def _wake(self) -> int:
        """The time now. If the host has been frozen, so was the screen: that was a pause."""
        before_ns, self._awake_ns = self._awake_ns, now_ns()
        if self._awake_ns - before_ns > _STALL_NS and self.engine.status is RUNNING:
            self._scheduler.apply(before_ns, Pause("the host stalled"))
            self._scheduler.apply(self._awake_ns, Play())
            seconds = (self._awake_ns - before_ns) / 1e9
            _log.warning("This computer stalled for %.1f s, which counts as a pause.", seconds)
        return self._awake_ns

    def _set_alarm(self) -> None:
        if self.engine.status is RUNNING:
            due_ns, latest_ns = self._scheduler.due_ns, self._awake_ns + _LONGEST_SLEEP_NS
            self._due_ns = latest_ns if due_ns is None or due_ns > latest_ns else due_ns
            self._alarm.set(self._due_ns)

    def _follow(self, step: Step) -> None:
        """The most urgent first."""
        try:
            if self.tap:
                self.tap(step, self.received_ns)
            for listener in self.on_event:
                for event in step.events:
                    listener(event)
            if step.changed:
                self.states.show(step.applied_ns)
        finally:  # the step is recorded even if the task cannot give its state
            self._recorder.write(step, step.applied_ns)
        if self.engine.status is _ENDED and not self._has_ended:
            self._has_ended = True
            self._on_end(None)
        for follower in self.on_step:
            follower(step)
        if self._publish_event and isinstance(step.input, Action | Signal):
            self._publish_event(step)
