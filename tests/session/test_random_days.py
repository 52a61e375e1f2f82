"""Random commands, presses, dropouts, returns and crashes, in every phase.

The test keeps its own account of what it did, and holds the session to that after every move.
"""

import random
from collections import Counter
from copy import deepcopy
from functools import cache

import pytest

from looprig.engine.display.scene import controls_in
from looprig.engine.engine import Status, Step
from looprig.engine.stage import TRIAL_END, TRIAL_START
from looprig.record.format.header import new_header
from looprig.session import advice
from looprig.session.events import Halted
from looprig.session.facts import Answer, PhaseChange
from looprig.session.phases import CLOSING as CLOSING_PHASES
from looprig.session.phases import RUNNING, Command, End, Phase
from tests.support.rehearsal import CLOSING, Rehearsal, holding

RUNS, MOVES = 2000, 60
SOURCES = "screen", "keyboard", "phone:1", "board:hub", "board:spare", "console"
CONTROLLERS = 'key = "A"', "phone = true", 'board = "hub", button = 0'
BOARDS = '[boards.hub]\nport = "hub"\n[boards.spare]\nport = "spare"\nspare = true\n'
TEXTS = {
    Command.ANSWER: ["none", "some", "yes", "no"],
    Command.BIND: ["spare button0", "spare button1", "hub button0", "hub button1"],
    Command.EXCUSE: SOURCES,
    Command.AWAIT: SOURCES,
    Command.CODE: ["", "A", "B"],
    Command.NOTE: ["", "a note"],
}
COMMANDS = [*Command, *[Command.START, Command.RESUME, Command.NEXT] * 5, *[Command.ANSWER] * 3]


@cache
def setting(policy, has_lobby, practice_trials, sham_seat):
    """Three people and a model. One of the three only seems to play."""
    seats = [
        f'{{ agent = "idle", sham = {{ {keys} }} }}' if seat == sham_seat else f"{{ {keys} }}"
        for seat, keys in enumerate(CONTROLLERS)
    ]
    session = f'on_dropout = "{policy}"\nlobby = {has_lobby}\npractice_trials = {practice_trials}'
    more = f'seats = [{", ".join(seats)}, {{ agent = "idle" }}]\n[session]\n{session}\n{CLOSING}'
    experiment = holding(BOARDS, more + '[[after]]\ntext = "Bye"' * practice_trials)
    return experiment, new_header(experiment, "live", 10**12)


def days(seed):
    """Two sessions that differ only in which seat is the sham."""
    chance = random.Random(seed)
    policy = chance.choice(["pause", "continue", "agent"])
    has_lobby, practice = chance.choice(["true", "true", "false"]), chance.choice([0, 1])
    is_headless = chance.random() < 0.1
    settings = (setting(policy, has_lobby, practice, seat) for seat in chance.sample(range(3), 2))
    return chance, [Day(Rehearsal(it, is_headless, header=header)) for it, header in settings]


def draw_move(chance):
    kind = chance.choices(
        ["wait", "command", "edge", "leave", "arrive", "all_arrive", "crash", "interrupt", "fail"],
        [22, 36, 20, 5, 4, 9, 2, 0.5, 0.5],
    )[0]
    if kind == "command":
        command = chance.choice(COMMANDS)
        return kind, command, chance.choice([0, 1, 2, 3]), chance.choice(TEXTS.get(command, [""]))
    if kind == "edge":
        return kind, chance.randrange(3)
    if kind in ("leave", "arrive"):
        return kind, chance.choice(SOURCES)
    return (kind, chance.choice([0.13, 0.71, 1.37, 2.93])) if kind == "wait" else (kind,)


class Day:
    """One session with its resumptions, and the test's own account of it."""

    def __init__(self, rehearsal):
        self.now = rehearsal
        self.closed_answers, self.answers, self.open_question = {}, {}, None
        self.is_debriefed = False
        self.seen = Counter()
        self._begin_file()

    def _begin_file(self):
        self.present, self.down, self.read = set(), {}, 0
        self.began_debriefed = self.is_debriefed
        self.attempt, self.touched = None, {}

    def move(self, kind, *what):
        now = self.now.wait(0.001)
        self._read_on()
        if now.phase is Phase.CLOSED or kind == "crash":
            self._resume()
        elif kind == "wait":
            now.wait(*what)
        elif kind == "command":
            self._give(*what)
        elif kind == "edge":
            self._edge(*what)
        elif kind == "leave" and what[0] in self.present:
            self.present.remove(what[0])
            self.down = {seat: source for seat, source in self.down.items() if source != what[0]}
            self._note_what_touches()  # before a stand-in takes over
            now.leave(*what)
        elif kind in ("arrive", "all_arrive"):
            self.present |= set(what or SOURCES)
            now.arrive(*(what or SOURCES))
        elif kind in ("interrupt", "fail"):
            now.tell(Halted(End.INTERRUPTED if kind == "interrupt" else End.FAILED, kind))
        self._read_on()
        self.seen[self.now.phase] += 1

    def _give(self, command, seat, text):
        attempt, before = self.attempt, (len(self.now.record), self.now.phase)
        if self.now.refusal(command, seat, text):
            assert before == (len(self.now.record), self.now.phase)
            return
        self.seen[command] += 1
        if command is Command.SKIP:
            self.touched[attempt].add("skipped")
        elif command in (Command.BIND, Command.UNBIND):
            self.down.pop(seat, None)

    def _edge(self, seat):
        source = self.now.session.memory.controllers[seat].source
        if source in self.present:
            for control in controls_in(self.now.conductor.views.of_seat(seat)).values():
                self.now.answer(seat, control.options[0])
            is_press = not self.down.pop(seat, None)
            self.down |= {seat: source} if is_press else {}
            self.now.edge(seat, int(is_press))

    def _resume(self):
        before, task = self.now.session, self.now.engine.task
        memory, self.now = deepcopy(before.memory), self.now.resumed()
        after = self.now.session
        for name in ("controllers", "codes", "handed", "excused", "withdrawn", "notes", "answers"):
            assert getattr(after.memory, name) == getattr(memory, name)
        assert after.memory.final >= memory.final
        assert self.now.engine.task.done == task.done
        is_in_review = before.phase is Phase.REVIEW and before.end is not End.FAILED
        if (before.phase in CLOSING_PHASES or is_in_review) and after.is_attended:
            assert (after.phase, after.closing.current) == (before.phase, before.closing.current)
        self.seen["resumed in", before.phase] += 1
        self._begin_file()

    def _read_on(self):
        """Follows the record, and notes what is going on while a trial is open."""
        for entry in self.now.record[self.read :]:
            if isinstance(entry, PhaseChange):
                self._take_phase(entry)
            elif isinstance(entry, Answer):
                key = entry.number, entry.seat
                assert key not in self.closed_answers, "an answer has changed after its question"
                assert entry.number or self.is_debriefed, "consent came before the debriefing"
                self.answers[key] = entry.answer
                self.seen["consent" if entry.is_consent else "answer"] += 1
                if self.open_question == (Phase.REVIEW, None):
                    self.closed_answers[key] = entry.answer
            elif isinstance(entry, Step):
                self._take_step(entry)
        self.read = len(self.now.record)
        self._note_what_touches()

    def _take_phase(self, change):
        assert change.phase is not Phase.CONSENT or self.is_debriefed
        self.is_debriefed |= change.phase is Phase.DEBRIEFING
        if change.phase is not Phase.CLOSED and self.open_question != (
            change.phase,
            change.question,
        ):
            self.closed_answers, self.open_question = (
                dict(self.answers),
                (change.phase, change.question),
            )

    def _take_step(self, step):
        for event in step.events:
            if event.name == TRIAL_START:
                self.attempt = event.attempt
                self.touched[self.attempt] = {"debriefed"} if self.began_debriefed else set()
                self._note_what_touches(is_running=True)
            elif event.name == TRIAL_END:
                self.attempt = None

    def _note_what_touches(self, is_running=False):
        if self.attempt is None or (self.now.engine.status is Status.ENDED and not is_running):
            return
        flags, holders = self.touched[self.attempt], self.now.engine.holders
        real = [n for n, table in self.now.experiment.file.people.items() if not table.sham]
        if self.now.engine.status is Status.PAUSED and not is_running:
            flags.add("paused")
        if any(holders[seat].player == "agent" for seat in real):
            flags.add("stand_in")
        used = {holder.source for holder in holders.values() if holder.player == "human"}
        if (used | (set() if self.now.is_headless else {"screen"})) - self.present:
            flags.add("dropout")

    def check(self):
        session, engine = self.now.session, self.now.engine
        assert (session.phase in RUNNING) == (engine.status is Status.RUNNING)
        assert all([advice.headline(session), advice.next_step(session)])
        if session.phase in RUNNING:
            assert sorted(engine.holders) == [0, 1, 2, 3]
            assert engine.holders == session.holders
            held = {seat for seat, source in self.down.items() if engine.is_held_by(seat, source)}
            assert engine.task.down <= held, "a button is down that nobody holds"
        controllers = list(session.memory.controllers.values())
        assert len(set(controllers)) == len(controllers)


@pytest.mark.parametrize("part", range(4))
def test_session_keeps_its_promises_whatever_happens(part):
    seen = Counter()
    for seed in range(part, RUNS, 4):
        chance, (day, _) = days(seed)
        for _ in range(MOVES):
            day.move(*draw_move(chance))
            day.check()
        seen += day.seen
    never_given = {Command.REWARD, Command.FLUSH, Command.TRY}  # there is no output
    crashes = [("resumed in", phase) for phase in Phase]
    expected = [*Phase, *(set(Command) - never_given), *crashes, "answer", "consent"]
    assert [what for what in expected if not seen[what]] == []


def test_what_participants_see_does_not_tell_which_seat_is_a_models():
    for seed in range(RUNS // 8):
        chance, (one, other) = days(seed)
        for _ in range(MOVES):
            kind, *what = draw_move(chance)
            if what[:1] != [Command.HAND_OVER]:  # which only one of the two would allow
                one.move(kind, *what), other.move(kind, *what)
            assert one.now.conductor.views.on_screen() == other.now.conductor.views.on_screen(), (
                seed
            )
            assert one.is_debriefed or "There were" not in one.now.words


def test_trial_is_flagged_exactly_if_something_touched_it():
    names, flagged = ["paused", "skipped", "stand_in", "dropout", "debriefed"], Counter()
    for seed in range(160):
        chance, (day, _) = days(seed)
        for _ in range(3 * MOVES if seed % 2 else MOVES):  # a debriefing and a resumption take long
            day.move(*draw_move(chance))
        day.now.wait(0.001).interrupt()
        day._read_on()
        if not day.touched:
            continue
        trials = day.now.tables()["trials"].set_index("attempt")
        found = {n: {name for name in names if trial[name]} for n, trial in trials.iterrows()}
        assert found == day.touched, seed
        flagged.update(flag for flags in found.values() for flag in flags or ["clean"])
    assert set(flagged) == {*names, "clean"}
