"""Couples a session to its engine: each is told what the other has done, one thing at a time."""

from collections import deque
from collections.abc import Callable

from looprig.agents.scheduler import Scheduler
from looprig.engine.engine import Step
from looprig.engine.inputs import Input, Pause, Play, Tick
from looprig.engine.scene import Scene
from looprig.session.effects import Effect, Tell
from looprig.session.events import Halted, SessionEvent, Stepped, Woken
from looprig.session.machine import Session
from looprig.session.notices import marked_as_practice, notice_of
from looprig.session.phases import RUNNING, End, Phase


class Conductor:
    """`emit` gets each step of the engine as soon as it is taken, and each effect that is no input.

    Whatever it does in answer waits its turn. `explain` puts what the task has raised into words.
    """

    def __init__(
        self,
        session: Session,
        scheduler: Scheduler,
        emit: Callable[[Step | Effect], None],
        explain: Callable[[Exception], str],
    ) -> None:
        self.session, self.engine = session, scheduler.engine
        self._scheduler, self._emit, self._explain = scheduler, emit, explain
        self._waiting: deque[Input | SessionEvent] = deque()
        self._is_busy = self._is_recalling = False
        scheduler.on_step = self._follow

    @property
    def due_ns(self) -> int | None:
        """When to call `advance`."""
        task_ns, session_ns = self._scheduler.due_ns, self.session.due_ns
        if task_ns is None or session_ns is None:
            return session_ns if task_ns is None else task_ns
        return min(task_ns, session_ns)

    def scene(self) -> Scene:
        """What the participants should see."""
        if self.session.phase not in RUNNING:
            return notice_of(self.session)
        scene = self.engine.task.scene()
        return marked_as_practice(scene) if self.session.phase is Phase.PRACTICE else scene

    def apply(self, time_ns: int, input: Input) -> None:
        """Gives the engine an input."""
        if self._is_busy:
            self._waiting.append(input)
            return
        self._is_busy = True
        self._step_engine(time_ns, input)
        self._work_off(time_ns)

    def tell(self, time_ns: int, event: SessionEvent) -> None:
        """Gives the session an event. Raises InputError for a command that it refuses."""
        self._waiting.append(event)
        if not self._is_busy:
            self._work_off(time_ns)

    def fire_timers(self, time_ns: int) -> None:
        """Gives the task's timers a step of their own, if any is due."""
        if (due_ns := self.engine.due_ns) is not None and due_ns <= time_ns:
            self.apply(time_ns, Tick())

    def advance(self, time_ns: int) -> None:
        """Does all that is due: the task's timers, the agents' actions and the session's timers."""
        self._is_busy = True
        try:
            self._scheduler.advance(time_ns)
        except Exception as error:
            self._fail(error)
        if self.session.due_ns is not None and self.session.due_ns <= time_ns:
            self._waiting.append(Woken())
        self._work_off(time_ns)

    def bridge_stall(self, from_ns: int, to_ns: int) -> None:
        """The host was frozen, and so was the screen. For the task, that was a pause."""
        self.apply(from_ns, Pause("the host stalled"))
        if self.session.phase in RUNNING:
            self.apply(to_ns, Play())
        seconds = (to_ns - from_ns) / 1e9
        self._emit(
            Tell(f"This computer stalled for {seconds:.1f} s, which counts as a pause.", True)
        )

    def recall(self, applied_ns: int, input: Input) -> None:
        """Takes an input of the session that this one resumes. Nothing is emitted."""
        self._is_recalling = True
        self._scheduler.apply(applied_ns, input)
        self._is_recalling = False
        self._work_off(applied_ns)

    def _step_engine(self, time_ns: int, input: Input) -> None:
        try:
            self._scheduler.apply(time_ns, input)
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self._waiting.append(Halted(End.FAILED, self._explain(error)))

    def _follow(self, step: Step) -> None:
        if not self._is_recalling:
            self._emit(step)
        stage = self.engine.stage
        can_skip = self.engine.can_skip and stage.attempt is not None
        self._waiting.append(Stepped(step, stage.is_practice, can_skip, stage.is_finished))

    def _work_off(self, time_ns: int) -> None:
        self._is_busy = True
        try:
            while self._waiting:
                item = self._waiting.popleft()
                if not isinstance(item, Stepped) and isinstance(item, Input):
                    self._step_engine(time_ns, item)
                    continue
                for effect in self.session.step(time_ns, item):
                    if isinstance(effect, Input):
                        self._step_engine(time_ns, effect)
                    else:
                        self._emit(effect)
        finally:
            self._is_busy = False
