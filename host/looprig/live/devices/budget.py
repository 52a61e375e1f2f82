"""A session's part in the day's budget of liquid. The ledger is written on a thread of its own."""

import asyncio
import logging
import math
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from looprig.errors import InputError
from looprig.experiment.schema.file import ExperimentFile
from looprig.live.component import Health
from looprig.record.format.entries import Header
from looprig.session.parts.rewards import ROUNDING_ML
from looprig.subjects.intake import Intake
from looprig.subjects.ledger import Ledger
from looprig.subjects.subject import subjects_of

R = TypeVar("R")
_NEARLY = 0.9  # of the cap
_GIVE_BY_HAND = "Give that by hand, and enter it with `looprig subjects give`."
_log = logging.getLogger(__name__)


def health_of(intake: Intake, is_over: bool) -> Iterator[Health]:
    """Too little is a trouble only once the task `is_over`."""
    if intake.given_ml > intake.cap_ml + ROUNDING_ML:
        yield Health("liquid", f"too much: {intake.describe_cap()}", "Give no more today.")
    elif intake.given_ml >= _NEARLY * intake.cap_ml:
        cure = "No valve opens beyond the cap. Give nothing by hand."
        yield Health("liquid", intake.describe_cap(), cure)
    elif lack := intake.describe_lack():
        yield Health("liquid", lack, _GIVE_BY_HAND if is_over else "")


class Budget:
    """`intake` is counted anew after each change."""

    def __init__(self, file: ExperimentFile, codes: Mapping[int, str]) -> None:
        assert file.reward
        self.cap_ml, self._least_ml = file.reward.cap_ml, file.reward.least_ml
        self._file, self._subjects = file, subjects_of(file, codes)
        self._ledger, self._thread = Ledger(), ThreadPoolExecutor(1)
        self._session = 0
        self._failure: InputError | None = None
        self._count()

    @property
    def given_ml(self) -> float:
        """What its subject has had today; of several, the one who has had most."""
        return self.intake.given_ml

    def close(self) -> None:
        """Finishes writing, and tells how the day's limits stand."""
        self._thread.shutdown()
        if self._session and (lack := self.intake.describe_lack()):
            _log.warning("%s. %s", lack, _GIVE_BY_HAND)
        elif self._session and not self._failure:
            _log.info("%s.", self.intake.describe_cap())
        self._ledger.close()

    def has_room_for(self, ml: float) -> bool:
        """Whether so much more stays within the cap."""
        return self.given_ml + ml <= self.cap_ml + ROUNDING_ML

    def room_for(self, ml: float) -> int:
        """How many such drops the cap still allows."""
        return math.floor((self.cap_ml + ROUNDING_ML - self.given_ml) / ml)

    def check_room(self, origin: str) -> None:
        """Refuses a session that could not give a single drop."""
        tables = *self._file.all_outputs, *self._file.wires.values()
        drops_ml = [table.drop_ml for table in tables if table.drop_ml]
        if self.given_ml and not self.has_room_for(min(drops_ml, default=2 * ROUNDING_ML)):
            raise InputError(
                f"the session cannot start, since the day's cap (reward.cap_ml in {origin}) has "
                f"no room for another drop: {self.intake.describe_cap()}"
            )

    def recount(self) -> "asyncio.Future[None]":
        """Liquid may have been entered by hand, or a new day may have begun."""
        return self._write(lambda: None)

    def begin(self, header: Header, given_before_ml: Callable[[], float]) -> None:
        """If the ledger does not know the session that this one resumes, its record has to tell."""
        is_unknown = header.resumes and not self._ledger.session_of(header.resumes)
        self._session = self._ledger.begin(header.started_unix_ns, header.resumes, self._subjects)
        if is_unknown and (ml := given_before_ml()):
            self._ledger.charge(self._session, ml, math.inf, "", "before the resumption")
        self._count()

    async def charge(self, ml: float, valve: str, cause: str) -> int | None:
        """The number of the dose, once it is on the disk. None if the cap does not allow it."""
        return await self._write(
            lambda: self._ledger.charge(self._session, ml, self.cap_ml, valve, cause)
        )

    def reduce(self, dose: int, ml: float) -> "asyncio.Future[None]":
        """Takes liquid that was not given off a dose in the ledger."""
        return self._write(lambda: self._ledger.reduce(dose, ml))

    def correct_codes(self, codes: Mapping[int, str]) -> "asyncio.Future[None]":
        """Taking a code away does not take the liquid from its subject."""

        def assign() -> None:
            if subjects[0].has_code:
                self._subjects = subjects
                self._ledger.assign(self._session, subjects)

        subjects = subjects_of(self._file, codes)
        return self._write(assign)

    def _write(self, change: Callable[[], R]) -> "asyncio.Future[R]":
        """It is carried out even if the session ends first. After a failure, all fail at once."""

        def work() -> R:
            if self._failure:
                raise self._failure
            try:
                result = change()
                self._count()
            except InputError as error:
                self._failure = error
                raise
            return result

        return asyncio.shield(asyncio.wrap_future(self._thread.submit(work)))

    def _count(self) -> None:
        self.intake = Intake.count(self._ledger, self._subjects, self._least_ml, self.cap_ml)
