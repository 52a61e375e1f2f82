"""Tables of what went on around the play: the operator, participants, devices and gaze."""

import json
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from looprig.record.format.entries import CONSENT, Answer, Attached, Gaze, Header, Order, Refusals
from looprig.record.tables.frames import frame_of
from looprig.record.tables.series import Series
from looprig.record.tables.tenures import Tenures
from looprig.tables.catalogue import TABLES

_ABOUT_THE_PERSON = ("code", "answer")  # also if a model has their seat
_SCREEN_FACTS = TABLES["screens"].names[2:]


class Logbook:
    def __init__(self, header: Header) -> None:
        self._header = header
        self._rows: dict[str, list[list[Any]]] = defaultdict(list)
        self._command_moments: list[int] = []
        self._codes = header.experiment.codes
        self._consents: dict[int, str] = {}
        self._answers: dict[tuple[int, str], list[Any]] = {}
        self._gaze, self._gaze_s = Series(TABLES["gaze"].columns[1:]), list[float]()

    def take(self, entry: Attached | Order | Answer | Refusals | Gaze, moment: int) -> None:
        time_s = (entry.time_ns - self._header.started_ns) / 1e9
        match entry:
            case Order():
                self._take_order(entry, time_s, moment)
            case Answer() if entry.question == CONSENT:
                self._consents[entry.seat] = entry.answer
            case Answer(_, seat, question, answer):
                self._answers.pop((seat, question), None)  # so that the rows stay in order
                self._answers[seat, question] = [time_s, seat, question, answer, "human"]
            case Refusals():
                self._rows["refusals"] += (
                    [time_s, entry.source, *it] for it in entry.counts.items()
                )
            case Gaze():
                values = {"x_px": entry.x_px, "y_px": entry.y_px, "pupil": entry.pupil}
                self._gaze.extend(len(self._gaze_s), None, entry.offsets_ns, values)
                self._gaze_s.append(time_s)
            case Attached(description=facts) if "firmware" in facts:
                named = [facts[key] for key in ("id", "firmware", "capture")]
                quality = facts["stamp_error_us"] / 1e6, json.dumps(facts["calibration"])
                self._rows["boards"].append([time_s, entry.clock, *named, *quality])
            case Attached(description=facts) if facts:
                self._rows["screens"].append([time_s, entry.epoch, *map(facts.get, _SCREEN_FACTS)])
            case _:
                pass

    def tables(self, tenures: Tenures) -> dict[str, pd.DataFrame]:
        self._rows["closing_answers"] = list(self._answers.values())
        self._rows["participants"] = [
            [
                seat,
                self._codes.get(seat) or None,
                bool(table.sham),
                self._consents.get(seat),
                "human",
            ]
            for seat, table in self._header.experiment.people.items()
            if seat not in self._header.redacted
        ]
        names = (
            "participants",
            "closing_answers",
            "commands",
            "notes",
            "refusals",
            "boards",
            "screens",
        )
        tables = {name: frame_of(TABLES[name], self._rows[name]) for name in names}
        commands = tables["commands"] = tables["commands"].astype({"seat": "Int64"})
        holders = tenures.kinds(commands["seat"], np.array(self._command_moments))
        commands["kind"] = holders.mask(commands["command"].isin(_ABOUT_THE_PERSON), "human")
        tables["gaze"] = self._gaze.table(np.array(self._gaze_s))
        return tables

    def _take_order(self, order: Order, time_s: float, moment: int) -> None:
        self._rows["commands"].append([time_s, order.command, order.seat, order.text, None])
        self._command_moments.append(moment)
        if order.command == "note":
            self._rows["notes"].append([time_s, order.text])
        elif order.command == "code" and order.seat is not None:
            self._codes[order.seat] = order.text
