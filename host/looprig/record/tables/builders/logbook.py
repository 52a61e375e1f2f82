"""Tables of what went on around the play: the operator, participants, devices and gaze."""

import json
from collections import defaultdict
from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from looprig.engine.engine import Step
from looprig.engine.inputs import Recall
from looprig.engine.values import from_stored
from looprig.experiment.archive import FileUsed
from looprig.record.format.entries import Attached, Described, Gaze, Header, Refusals
from looprig.record.tables.builders.payments import amount_for
from looprig.record.tables.builders.tenures import Tenures
from looprig.record.tables.frames import frame_of
from looprig.record.tables.rows import Rows
from looprig.session.facts import Answer, CommandGiven, Fact, PageDone, PhaseChange, Scored
from looprig.session.phases import Command, Phase
from looprig.tables.catalogue import TABLES

_ABOUT_THE_PERSON = (Command.CODE, Command.ANSWER, Command.WITHDRAW)
"""Also if a model has their seat."""
_SCREEN_FACTS = TABLES["screens"].names[2:]


class Logbook:
    """`began_debriefed` says that the group was debriefed before this resumption of its session."""

    def __init__(self, header: Header) -> None:
        self.began_debriefed = False
        self._header = header
        self._rows: dict[str, list[list[Any]]] = defaultdict(list)
        self._command_positions: list[int] = []
        self._codes = header.experiment.codes
        self._consents: dict[int, str] = {}
        self._answers: dict[tuple[int, int | None, str], list[Any]] = {}
        self._scores: dict[int, float | None] = {}
        self._withdrawn: set[int] = set()
        # A simulation has only the experiment file's facts.
        self._facts = stated_facts(header, self._codes) if header.mode == "simulated" else {}
        self._is_debriefed = False
        self.gaze = Rows(TABLES["gaze"].columns)

    def take(
        self, entry: Fact | Scored | Described | Attached | Refusals | Gaze, position: int
    ) -> None:
        """Takes in the record's next entry."""
        time_s = (entry.time_ns - self._header.started_ns) / 1e9
        match entry:
            case CommandGiven(_, command, seat, text):
                self._learn(entry, time_s)
                self._rows["commands"].append([time_s, command.value, seat, text, None])
                self._command_positions.append(position)
                if command is Command.NOTE:
                    self._rows["notes"].append([time_s, text])
            case Answer() | PageDone():
                self._learn(entry, time_s)
            case Described(_, seat, species, sex, born, age_days, weight_g):
                self._facts[seat] = [species, sex, born and str(born), age_days, weight_g]
            case Scored(_, seat, score):
                self._scores[seat] = score
            case PhaseChange(_, phase, question, reason) if self._header.format > 1:
                self._learn(entry, time_s)
                ending = reason if phase is Phase.REVIEW and reason else None
                self._rows["session_phases"].append([time_s, phase.value, question, ending])
            case Refusals():
                self._rows["refusals"] += (
                    [time_s, entry.source, *count] for count in entry.counts.items()
                )
            case Gaze():
                columns = np.array([entry.offsets_ns, entry.x_px, entry.y_px, entry.pupil], float)
                columns[0] = time_s + columns[0] / 1e9
                self.gaze.extend(np.full(len(entry.offsets_ns), position), list(columns))
            case Attached(description=facts) if "firmware" in facts:
                named = [facts[key] for key in ("id", "firmware", "capture")]
                quality = facts["stamp_error_us"] / 1e6, json.dumps(facts["calibration"])
                self._rows["boards"].append([time_s, entry.clock, *named, *quality])
            case Attached(description=facts) if facts:
                self._rows["screens"].append([time_s, entry.epoch, *map(facts.get, _SCREEN_FACTS)])
            case _:
                pass

    def take_memory(self, step: Step) -> None:
        """What was recalled for a code that has then been corrected was another's."""
        time_s, rows = (
            (step.applied_ns - self._header.started_ns) / 1e9,
            self._rows["subject_memory"],
        )
        if isinstance(step.input, Recall):
            recalled = step.input.memory.items()
            rows[:] = ([time_s, key, from_stored(value), "recalled"] for key, value in recalled)
        if change := step.memory:
            rows += ([time_s, key, from_stored(value), "set"] for key, value in change.new.items())
            rows += ([time_s, key, None, "removed"] for key in change.gone)

    def take_file(self, file: FileUsed) -> None:
        """Lists a file that the task has read."""
        self._rows["task_files"].append(
            [file.name, file.sha256, file.size, file.content is not None]
        )

    def recall(self, fact: Fact) -> None:
        """Takes what a fact of the resumed session says of people. Its own row is in that one."""
        self._learn(fact, None)
        self.began_debriefed = self._is_debriefed

    def tables(self, tenures: Tenures) -> dict[str, pd.DataFrame]:
        """The finished tables, by name."""
        self._rows["closing_answers"] = list(self._answers.values())
        self._rows["participants"] = [
            [
                seat,
                self._codes.get(seat) or None,
                bool(table.sham),
                "no" if seat in self._withdrawn else self._consents.get(seat),
                "human",
            ]
            for seat, table in self._header.experiment.people.items()
            if seat not in self._header.redacted
        ]
        self._rows["seat_payments"] = self._payments()
        self._rows["subject_facts"] = [
            [seat, *facts, "human"] for seat, facts in self._facts.items()
        ]
        names = (
            "subject_facts",
            "subject_memory",
            "participants",
            "questionnaire_answers",
            "seat_payments",
            "task_files",
            "closing_answers",
            "commands",
            "notes",
            "session_phases",
            "refusals",
            "boards",
            "screens",
        )
        tables = {name: frame_of(TABLES[name], self._rows[name]) for name in names}
        commands = tables["commands"] = tables["commands"].astype({"seat": "Int64"})
        holders = tenures.kinds(commands["seat"], np.array(self._command_positions))
        commands["kind"] = holders.mask(commands["command"].isin(_ABOUT_THE_PERSON), "human")
        tables["gaze"] = pd.DataFrame(self.gaze.columns(), copy=False)
        return tables

    def _payments(self) -> list[list[Any]]:
        """Where a player has been taken out, so have the scores, and no amount would be right."""
        header, terms = self._header, self._header.experiment.payment
        if not (terms or self._scores) or header.experiment.human_players & set(header.redacted):
            return []
        kind, rows = "human" if header.mode == "live" else "agent", list[list[Any]]()
        for seat, code, *_ in self._rows["participants"]:
            score = self._scores.get(seat)
            pay = (amount_for(score, terms), terms.currency) if terms else (None, None)
            rows.append([seat, code, score, *pay, kind])
        return rows

    def _learn(self, fact: Fact, time_s: float | None) -> None:
        match fact:
            case CommandGiven(_, Command.CODE, int(seat), code):
                self._codes[seat] = code
                self._facts.pop(seat, None)  # they were another's
            case CommandGiven(_, Command.WITHDRAW, int(seat)):
                self._withdrawn.add(seat)
            case Answer() if fact.is_consent:
                self._consents[fact.seat] = fact.answer
            case Answer(_, seat, question, answer, number):
                self._answers.pop((seat, number, question), None)  # so that the rows stay in order
                row = [time_s, seat, question, answer, "human", number, self._is_debriefed]
                self._answers[seat, number, question] = row
            case PageDone(_, seat, part, page, name, text, answer):
                row = [time_s, seat, part, page, name, text, answer, "human"]
                self._rows["questionnaire_answers"].append(row)
            case PhaseChange(_, Phase.DEBRIEFING):
                self._is_debriefed = True
            case _:
                pass


def stated_facts(header: Header, codes: Mapping[int, str]) -> dict[int, list[Any]]:
    """By seat, what `[subjects]` says of these codes: species, sex, birth, age and no weight."""
    file, day = header.experiment, date.fromtimestamp(header.started_unix_ns / 1e9)
    return {
        seat: [
            subject.species,
            subject.sex,
            subject.born and str(subject.born),
            subject.born and (day - subject.born).days,
            None,
        ]
        for seat, code in codes.items()
        if (subject := file.subject(code))
    }
