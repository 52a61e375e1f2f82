"""The one owner of a session's state. It has no clock and no I/O: `step(time, event) -> effects`.

A step has two halves. The first takes in the event. The second, `_settle`, is the same for all
events: it compares how things are with how they should be, and gives the effects that lead there.
"""

import math
from collections.abc import Iterable, Sequence

from looprig.engine import inputs
from looprig.engine.stage import BREAK, REWARD, to_ns
from looprig.engine.task import has_controls
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.session.commands import question_for_the_operator, refusal
from looprig.session.effects import Effect, Rebind, Recode, Redraw, StopOutputs, Tell, TryOutput
from looprig.session.events import (
    Arrived,
    Counted,
    Halted,
    Left,
    Opened,
    Poured,
    Responded,
    SessionEvent,
    Stepped,
    Woken,
)
from looprig.session.facts import CommandGiven, Fact, PhaseChange, Presence
from looprig.session.memory import Memory
from looprig.session.parts.attendance import Attendance
from looprig.session.parts.closing import Closing, Item
from looprig.session.parts.displays import Displays
from looprig.session.parts.forms import READY, Form
from looprig.session.parts.held import HeldControls, persons_press
from looprig.session.parts.lobby import Lobby
from looprig.session.parts.rewards import BY_HAND, FLUSH_PULSES, Rewards
from looprig.session.parts.seating import Seating
from looprig.session.parts.trigger import Trigger
from looprig.session.phases import CLOSING, RULES, RUNNING, UNDER_WAY, Command, End, Hold, Phase
from looprig.session.sources import CONSOLE, FORGETFUL, SCREEN, Source, listed, source_named

_REMINDER_NS = to_ns(2)


class Session:
    """Others may read its attributes, but only `step` changes them.

    `past` has the facts of the session that this one resumes. Until it is Opened, it only follows
    the engine, which is then being run along that session's inputs. `seed` is for the lobby.
    """

    def __init__(
        self,
        experiment: Experiment,
        is_headless: bool,
        past: Sequence[Fact] | None = None,
        seed: int = 0,
    ) -> None:
        self.experiment, self.is_headless = experiment, is_headless
        self.is_attended = experiment.file.session.lobby and not is_headless
        self.asks_to_check_in = self.is_attended or (
            experiment.file.session.start_when_ready and not is_headless
        )
        self.is_resumed = past is not None
        self.memory, self.attendance = Memory.of(experiment), Attendance()
        for fact in past or ():
            self.memory.take(fact)
        self.displays = Displays(experiment, self.memory)
        self.opening = Form("before", experiment, self.memory, self.displays)
        self.seating = Seating(
            experiment, self.memory, self.attendance, self.displays, is_headless, self.is_attended
        )
        self.held = HeldControls(experiment.paradigm.task)
        self.lobby = Lobby(len(experiment.seats), experiment.people, seed)
        if not has_controls(experiment.paradigm.task):
            self.lobby.ready |= set(range(len(experiment.seats)))  # nobody can press
        self.trigger = Trigger(experiment.file.session)
        self.closing = Closing(experiment, self.memory, self.displays, self.is_attended)
        self.rewards = Rewards(experiment.file.reward)

        self.phase, self.phase_since_ns = Phase.LOBBY, 0
        self.hold = Hold.LOBBY if self.is_attended else None
        if self.memory.is_held and not (is_headless or self.is_attended):
            self.hold = Hold.OPERATOR
        self.holders: dict[int, inputs.Seating] = {}
        self.end: End | None = None
        self.end_reason = ""
        self.has_started = self.can_skip = self.has_just_practised = False
        self.trials_done = 0  # with those of the session that this one resumes
        self.due_ns: int | None = None
        self.break_ends_ns: int | None = None

        self._is_open = self._is_finished = self._has_had_a_screen = False
        self._is_practice = experiment.file.session.practice_trials > 0
        self._watching = inputs.Watching(False)
        self._late_failures: set[str] = set()
        self._reminder_ns: int | None = None
        self._reminded_of: list[Source] = []
        self._now_ns = 0
        self._effects: list[Effect] = []

    @property
    def is_done(self) -> bool:
        """Whether it is closed, and has given all the drops that it can."""
        return self.phase is Phase.CLOSED and self.rewards.is_stopped

    @property
    def _has_played(self) -> bool:
        return self.has_started or self.is_resumed

    @property
    def form(self) -> Form | None:
        """The pages that this phase shows."""
        return {Phase.LOBBY: self.opening, Phase.QUESTIONNAIRE: self.closing.form}.get(self.phase)

    def needed(self) -> list[Source]:
        """The sources that this phase needs."""
        if self.phase in CLOSING:
            return self.seating.needed_to_answer()
        return self.seating.needed() if self.end is None else []

    def step(self, time_ns: int, event: SessionEvent) -> list[Effect]:
        """Raises InputError, and changes nothing, for a command that cannot be carried out."""
        self._now_ns = time_ns
        if isinstance(event, Stepped):
            is_news = self._follow_engine(event)
        else:
            is_news = True
            self._take(event)
        if is_news:
            self._settle()
        effects, self._effects = self._effects, []
        return effects

    # The first half: taking in an event.

    def _take(self, event: SessionEvent) -> None:
        match event:
            case Opened() if self.phase is Phase.LOBBY:
                self._open()
            case CommandGiven():
                self._obey(event)
            case Arrived() if event.source not in self.attendance.present:
                self._welcome(event)
            case Left() if event.source not in self.attendance.troubles:
                self._lose(event)
            case Responded():
                self._take_response(event)
            case Halted():
                self._halt(event.end, event.reason)
            case Poured():
                self.rewards.settle(event)
            case Counted():
                self.rewards.given_ml = event.given_ml
            case Woken() | Opened() | Arrived() | Left() | Stepped():
                pass

    def _open(self) -> None:
        self._is_open = True
        for seat in range(len(self.experiment.seats)):
            self._do(self.held.release_seat(seat))
        if not (self.memory.is_past_the_task or self._is_finished):
            self._reminder_ns = self._now_ns + _REMINDER_NS
            self._enter(Phase.LOBBY, reason=self.hold if self.hold is Hold.OPERATOR else "")
            return
        self.has_started = True
        self._stop_task(End.FINISHED if self._is_finished else End.OPERATOR)
        if self.memory.is_past_the_task and self.memory.phase is Phase.REVIEW:
            self._go_to(None)
        else:
            stopped_at = self.closing.find(self.memory.phase, self.memory.question)
            self._go_to(stopped_at or self.closing.upcoming())
        if self.phase in CLOSING:
            self._tell("The task is over. The closing begins once the screen is open.")

    def _follow_engine(self, stepped: Stepped) -> bool:
        """Tells whether there is anything to settle. After most steps of a task, there is not."""
        step, has_left_practice = stepped.step, self._is_practice != stepped.is_practice
        self._is_practice, self.can_skip = stepped.is_practice, stepped.can_skip
        self._is_finished = stepped.is_finished
        self.has_just_practised |= has_left_practice and self._is_open
        for row in step.rows:
            self.trials_done += row.table == "outcomes"
        releases = self.held.follow(step)
        if not self._is_open:
            return False
        self._effects += releases
        is_news = has_left_practice
        for event in step.events:
            if event.name == BREAK:
                self._begin_break()
                is_news = True
            elif event.name == REWARD:
                self.rewards.owe(REWARD, event.at_ns)
                is_news = True
        if self._is_finished and self.end is None:
            self._halt(End.FINISHED)
            return True
        if self.phase is Phase.LOBBY and self.trigger.take(step.input):
            return True
        if self.phase not in UNDER_WAY and (press := persons_press(step.input, self.memory)):
            self._take_press(press)
            return True
        return is_news

    def _take_press(self, press: inputs.Edge | inputs.Samples) -> None:
        if self.phase is Phase.LOBBY:
            self._check_in(press.seat)
        elif answer := self.closing.take_press(self._now_ns, press.seat, press.time_ns):
            self._remember(answer)

    def _take_response(self, responded: Responded) -> None:
        seat, name, now_ns = responded.seat, responded.name, self._now_ns
        if self.form and (done := self.form.take(now_ns, responded)):
            self._remember(done)
        elif answer := self.closing.take_choice(now_ns, seat, name, responded.value):
            self._remember(answer)
        elif name != READY:
            return
        if self.phase is Phase.LOBBY:
            self._check_in(seat)

    def _check_in(self, seat: int) -> None:
        """A person is ready only once they have been through the pages."""
        if self.opening.next_page(seat) is None:
            self.lobby.check_in(seat, self._now_ns)

    def _begin_break(self) -> None:
        seconds = self.experiment.file.session.break_s
        has_breaks = self.is_attended if seconds is None else seconds > 0
        if has_breaks and self.hold is not Hold.OPERATOR:
            self.hold = Hold.BREAK
            self.break_ends_ns = self._now_ns + to_ns(seconds) if seconds else None

    def _welcome(self, arrived: Arrived) -> None:
        source = arrived.source
        was_missed = source in self.attendance.troubles and source in self.needed()
        self.attendance.arrive(arrived)
        self._has_had_a_screen |= source == SCREEN
        if source != CONSOLE:
            self._effects.append(Presence(self._now_ns, str(source), True))
        self._do(self.attendance.end_gaps(self._now_ns, only=source))
        if was_missed and self.phase is not Phase.LOBBY:
            self._tell(f"{source} is back.")

    def _lose(self, left: Left) -> None:
        source = left.source
        self.attendance.leave(left)
        if source in (self.seating.in_use() if self.end is None else self.needed()):
            self._do(self.attendance.note_absences([source], left.since_ns))
            self._tell(f"{source} has dropped out: {left.trouble}.", is_warning=True)
            # Nothing can be lost between a goodbye and the pause that follows it.
            is_lossless = left.said_goodbye and bool(self.hold or self.seating.awaited())
            if self.phase in UNDER_WAY and not is_lossless:
                self._miss_inputs(source, left.since_ns)
        self._do(self.held.release_source(source, left.since_ns))

    def _miss_inputs(self, source: Source, since_ns: int) -> None:
        """Nothing is expected of an excused source, so nothing of it can be missing."""
        is_expected = source not in self.memory.excused and source not in self.attendance.present
        if is_expected and source.kind in FORGETFUL:
            self.attendance.begin_gap(source, since_ns)

    def _obey(self, given: CommandGiven) -> None:
        if reason := refusal(self, given):
            raise InputError(reason)
        self._remember(given)
        match given.command, given.seat:
            case Command.START | Command.RESUME, _:
                self.hold = None
            case Command.PAUSE, _:
                self.hold = Hold.OPERATOR
            case Command.SKIP, _:
                self._effects.append(inputs.Skip())
            case Command.END, _ if self.phase in CLOSING:
                self._go_to(None)
            case Command.END, _:
                self._halt(End.OPERATOR)
            case Command.NEXT, _:
                self._go_to(self.closing.upcoming())
            case Command.DEBRIEF, _:
                self._go_to(self.closing.find(Phase.DEBRIEFING))
            case Command.CLOSE, _:
                self._close()
            case Command.ANSWER, int(seat) if question := question_for_the_operator(self):
                self._remember(question.answer(self._now_ns, seat, given.text))
            case Command.EXCUSE, _:
                self._do(self.attendance.end_gaps(self._now_ns, only=source_named(given.text)))
            case Command.AWAIT, _ if self.phase in UNDER_WAY:
                self._miss_inputs(source_named(given.text), self._now_ns)
            case Command.CODE, _:
                self._effects.append(Recode(dict(self.memory.codes)))
            case Command.BIND | Command.UNBIND, int(seat):
                self._do([*self.held.release_seat(seat), Rebind(dict(self.memory.controllers))])
                self._tell(f"Seat {seat} is now on {given.text or 'its own controller'}.")
            case Command.REWARD, _:
                self.rewards.owe(BY_HAND, self._now_ns)
            case Command.TRY, _:
                self._effects.append(TryOutput(*given.text.split(".", 1)))
            case Command.FLUSH, _:
                self.rewards.flushes = FLUSH_PULSES
                self._tell(f"Flushing with {FLUSH_PULSES} drops.")
            case _:
                pass  # the memory has it

    @property
    def has_failed(self) -> bool:
        """During the task, or after its end."""
        return self.end is End.FAILED or bool(self._late_failures)

    def _halt(self, end: End, reason: str = "") -> None:
        """Only a task that has come to a proper end leads into the closing."""
        was_over = self.end is not None
        if not was_over:
            self._stop_task(end, reason)
        elif end is End.FAILED and self.end is not End.FAILED and reason not in self._late_failures:
            self._late_failures.add(reason)
            self._tell(f"After the end of the task: {reason}", is_warning=True)
        if end is not End.FINISHED:
            self._stop_rewards(withdraws_pulses=end is not End.CAP)
        if self.phase is Phase.CLOSED:
            return
        if end in (End.INTERRUPTED, End.UNRECORDED) or not (self._has_played and self._is_open):
            self._close()
        elif not was_over:
            can_be_shown = self.is_attended or SCREEN in self.attendance.present
            has_closing = can_be_shown and end is not End.FAILED
            self._go_to(self.closing.upcoming() if has_closing else None)

    def _stop_task(self, end: End, reason: str = "") -> None:
        self.end, self.end_reason, self.hold = end, reason or end, None
        self._do([*self.attendance.end_gaps(self._now_ns), inputs.Stop(str(self.end_reason))])

    def _stop_rewards(self, withdraws_pulses: bool) -> None:
        self._do(self.rewards.stop())
        if withdraws_pulses:
            self._effects.append(StopOutputs())

    def _go_to(self, item: Item | None) -> None:
        """Opens a part of the closing. After the last, the session stays for an operator."""
        self.closing.open(item)
        if item:
            self._enter(item.phase, item.number)
            return
        self._enter(Phase.REVIEW, reason=self.end or "")
        if self.is_attended or (CONSOLE in self.attendance.present and not self.is_headless):
            self._tell("The task is over. Close the session in the console, or with Ctrl-C.")
        else:
            self._close()

    def _close(self) -> None:
        self.closing.open(None)
        self._enter(Phase.CLOSED)
        if (
            self._has_played
            and self.closing.find(Phase.DEBRIEFING)
            and not self.memory.is_debriefed
        ):
            cure = "run it again with --resume, and end it in the console"
            self._tell(f"The participants have not been debriefed. To do that, {cure}.", True)

    # The second half: bringing about what should be.

    def _settle(self) -> None:
        if self._is_open and self.phase is Phase.LOBBY:
            self._settle_lobby()
        if self.phase in UNDER_WAY:
            self._settle_task()
        while self.phase in CLOSING and self.closing.advance(self._now_ns, self._is_on_show()):
            self._go_to(self.closing.upcoming())
        self._settle_rewards()
        timers = [self.rewards.due_ns, self.closing.due_ns]
        if self.phase is Phase.LOBBY:
            timers += [self.lobby.due_ns, self._reminder_ns]
        elif self.hold is Hold.BREAK:
            timers.append(self.break_ends_ns)
        self.due_ns = min((due_ns for due_ns in timers if due_ns is not None), default=None)
        self._effects.append(Redraw())

    def _settle_lobby(self) -> None:
        self.lobby.advance(self._now_ns)
        missing = self.seating.missing()
        if not (self.hold or missing or self._awaits_the_people()):
            self._start()
            return
        self.trigger.forget()
        if self._reminder_ns is not None and self._now_ns >= self._reminder_ns:
            self._reminder_ns = self._now_ns + _REMINDER_NS
            if missing and missing != self._reminded_of:
                self._reminded_of = missing
                self._tell(f"Waiting for {listed(missing)}.")

    def _awaits_the_people(self) -> bool:
        """With an operator, it is for them to say when all are ready."""
        if self.is_attended:
            return False
        is_anyone_unready = not self.lobby.ready.issuperset(self.experiment.people)
        return self._is_being_read(self.opening) or (self.asks_to_check_in and is_anyone_unready)

    def _start(self) -> None:
        """Task time then counts from the trigger's own timestamp."""
        if self.trigger.name and self.trigger.time_ns is None:
            self._reminder_ns = None
            if self.trigger.listen(self._now_ns):
                self._tell(f"All is ready. Waiting for {self.trigger.name}.")
            return
        self.has_started = True
        self._fill_seats()
        self._play("has started", self.trigger.time_ns)

    def _settle_task(self) -> None:
        if self.hold is Hold.BREAK and self._now_ns >= (self.break_ends_ns or math.inf):
            self.hold = None
        self._fill_seats()
        if self.hold:
            self._pause(Phase.BREAK if self.hold is Hold.BREAK else Phase.PAUSE, self.hold.value)
        elif awaited := self.seating.awaited():
            if self.phase in RUNNING:
                self._tell("The session is paused until it is back.", is_warning=True)
            self._pause(Phase.PAUSE, f"waiting for {listed(awaited)}")
        elif self.phase not in RUNNING:
            self._play("goes on")
        elif self.phase is Phase.PRACTICE and not self._is_practice:
            self._enter(Phase.PLAY)
            self.has_just_practised = False

    def _fill_seats(self) -> None:
        for absence in self.attendance.note_absences(self.seating.needed(), self._now_ns):
            self._effects.append(absence)
            self._tell(f"{absence.source} is not there, so it cannot take part.")
        for seating in self.seating.holders():
            before = self.holders.get(seating.seat)
            if before and before.source != seating.source:
                self._do(self.held.release_seat(seating.seat))
            if seating != before:
                self.holders[seating.seat] = seating
                self._effects.append(seating)
        if (watching := self.displays.watching(self.attendance.present)) != self._watching:
            self._watching = watching
            self._effects.append(watching)

    def _play(self, news: str, since_ns: int | None = None) -> None:
        self._enter(Phase.PRACTICE if self._is_practice else Phase.PLAY)
        self.has_just_practised = False
        self.rewards.flushes = 0  # which would be reward that nobody counts
        self._effects.append(inputs.Play(since_ns))
        self._tell(f"The session {news}.")

    def _pause(self, phase: Phase, reason: str) -> None:
        was_running = self.phase in RUNNING
        if (phase, reason) != (self.phase, self.memory.reason):
            self._enter(phase, reason=reason)
        if was_running:
            self._effects.append(inputs.Pause(reason))

    def _is_on_show(self) -> bool:
        """A headless session has to end by itself, so it waits for no screen that has gone."""
        if self.phase is Phase.QUESTIONNAIRE:
            return self._is_being_read(self.closing.form)
        is_given_up = SCREEN in self.memory.excused or (self.is_headless and self._has_had_a_screen)
        return SCREEN in self.attendance.present or is_given_up

    def _is_being_read(self, form: Form) -> bool:
        """Whether one of those who have not finished it can see it."""
        displays = map(self.displays.source_of, form.unfinished())
        return any(display in self.attendance.present for display in displays)

    def _settle_rewards(self) -> None:
        rewards = self.rewards
        can_pour = rewards.valve in self.attendance.present
        self._do(rewards.advance(self._now_ns, can_pour))
        if self.phase is Phase.CLOSED and not (
            rewards.is_stopped or (rewards.is_busy and can_pour)
        ):
            self._stop_rewards(withdraws_pulses=False)

    def _enter(self, phase: Phase, question: int | None = None, reason: str = "") -> None:
        assert phase in RULES[self.phase].leads_to, f"{self.phase} cannot lead to {phase}"
        self.phase, self.phase_since_ns = phase, self._now_ns
        self._remember(PhaseChange(self._now_ns, phase, question, str(reason)))

    def _remember(self, fact: Fact) -> None:
        self.memory.take(fact)
        self._effects.append(fact)

    def _do(self, effects: Iterable[Effect]) -> None:
        self._effects += effects

    def _tell(self, text: str, is_warning: bool = False) -> None:
        self._effects.append(Tell(text, is_warning))
