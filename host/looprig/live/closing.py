"""What follows the task: the closing questions, the debriefing, and the question of consent.

One button is enough to answer: the options come up in turn, and each person presses at theirs.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from looprig.alarm import now_ns
from looprig.engine.engine import Step
from looprig.engine.scene import Scene
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.live.desk import Desk
from looprig.live.hub import Hub
from looprig.live.notices import notice
from looprig.live.usher import Usher, person_pressing
from looprig.record.format.entries import CONSENT, Answer

_UNATTENDED_ROUNDS, _UNATTENDED_READING_S = 3, 30
_HOW_TO_ANSWER = "Press when your answer comes up. Your last press counts."


class Closing:
    def __init__(self, experiment: Experiment, hub: Hub, desk: Desk, usher: Usher) -> None:
        self._table, self._hub, self._usher = experiment.file.closing, hub, usher
        self._people = set(experiment.people)
        agents = sum(seat != experiment.people.get(n) for n, seat in enumerate(experiment.seats))
        self._debriefing = self._table.debriefing.replace("{agents}", str(agents))
        self._answers: dict[str, dict[int, str]] = {}
        self._question: tuple[str, Sequence[str]] | None = None
        self._shown: list[tuple[int, str | None]] = []  # each option of this question, since when
        self._is_under_way = False
        self._go_on = asyncio.Event()
        desk.commands |= {"next": lambda *_: self._go_on.set(), "answer": self._take_told}

    async def run(self) -> None:
        self._is_under_way = True
        self._hub.on_step.append(self._take_press)
        try:
            for question in self._table.questions:
                await self._ask(question.text, question.text, question.options)
            if self._table.consent:
                if self._debriefing:
                    self._show(notice("About this study", self._debriefing))
                    await self._wait(None if self._usher.is_attended else _UNATTENDED_READING_S)
                await self._ask(CONSENT, self._table.consent, ("yes", "no"))
        finally:
            self._is_under_way, self._question = False, None

    def leave_debriefing(self) -> None:
        """It stays on the screen when the host has gone."""
        self._show(notice("Thank you", self._debriefing or "The session is over."))

    def panel(self) -> dict[str, Any]:
        name, options = self._question or (CONSENT, ("yes", "no"))
        is_open = self._question or self._table.consent
        answers = list(self._answers.get(name, {}).items())
        question = {"name": name, "options": options, "answers": answers} if is_open else None
        return {"is_closing": self._is_under_way, "question": question}

    async def _ask(self, name: str, text: str, options: Sequence[str]) -> None:
        self._question, self._shown = (name, options), []
        answers, rounds = self._answers.setdefault(name, {}), 0
        while answers.keys() < self._people and (
            self._usher.is_attended or rounds < _UNATTENDED_ROUNDS
        ):
            rounds += 1
            for option in (None, *options):
                self._shown.append((now_ns(), option))
                title = f"Press now for: {option}" if option else "A question"
                body = text if option else f"{text}\n\n{' / '.join(options)}"
                self._show(notice(title, body, _HOW_TO_ANSWER))
                if await self._wait(self._table.option_s * (2 if option is None else 1)):
                    return

    async def _wait(self, seconds: float | None) -> bool:
        """Tells whether the operator has cut it short."""
        self._go_on.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._go_on.wait(), seconds)
        return self._go_on.is_set()

    def _take_press(self, step: Step) -> None:
        if self._question and (press := person_pressing(step)) and press.seat in self._people:
            option = next((it for ns, it in reversed(self._shown) if ns <= press.time_ns), None)
            if option is not None:
                self.answer(press.seat, self._question[0], option)

    def _take_told(self, seat: int | None, option: str) -> None:
        name, options = self._question or (CONSENT, ("yes", "no"))
        if seat is None or seat not in self._people or option not in options:
            raise InputError("That is no answer to the question.")
        self.answer(seat, name, option)

    def answer(self, seat: int, name: str, option: str) -> None:
        if self._answers.setdefault(name, {}).get(seat) != option:
            self._answers[name][seat] = option
            self._hub.note(Answer(now_ns(), seat, name, option))

    def _show(self, scene: Scene) -> None:
        self._usher.last_scene = scene
        self._hub.states.announce()
