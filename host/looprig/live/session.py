"""Runs one live session from its first byte to its finished record."""

import asyncio
import gc
import logging
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from looprig.agents.scheduler import Scheduler
from looprig.alarm import now_ns
from looprig.boards.loops import new_loop
from looprig.boards.rig import check_ports
from looprig.engine.engine import Status
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.own_code import blaming
from looprig.experiment.seats import AgentSeat
from looprig.files import as_text
from looprig.live.awake import keep_awake
from looprig.live.broker import Address, EmbeddedBroker, check_outside
from looprig.live.budget import Budget
from looprig.live.hub import Hub, Tap
from looprig.live.interrupts import on_interrupt
from looprig.live.lsl import check_lsl
from looprig.live.mqtt import Publisher
from looprig.live.own_agents import OwnAgents
from looprig.live.recorder import Recorder
from looprig.live.resume import Resumption
from looprig.live.room import GOOD_ENDS, Room
from looprig.live.supervisor import Supervisor
from looprig.live.web import Site, listen
from looprig.record.format.entries import Ending
from looprig.record.format.header import new_header
from looprig.record.takes import check_alone

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    out: Path
    headless: bool = False
    broker: Address | None = None
    web_port: int | None = None
    resume: Path | None = None
    tap: Tap | None = None
    listen: str | None = None


@dataclass(frozen=True)
class Outcome:
    """`reason` is "finished", "interrupted" for Ctrl-C, another good end, or what went wrong.

    `out` is where the record is now.
    """

    reason: str
    seed: int
    out: Path

    @property
    def is_normal(self) -> bool:
        return self.reason in ("interrupted", *GOOD_ENDS)


def run(experiment: Experiment, options: Options) -> Outcome:
    """Blocks until the session is over. Ctrl-C ends it, with a complete record."""
    old, out = options.resume, options.out
    resumption = Resumption.prepare(experiment, old, out) if old else None
    if resumption:
        experiment = resumption.experiment
    check_ports(experiment)
    check_lsl(experiment)
    with ExitStack() as stack:
        budget = _open_budget(experiment, resumption, stack) if experiment.file.reward else None
        site = stack.enter_context(listen(options.web_port, options.listen))
        runner = stack.enter_context(asyncio.Runner(loop_factory=new_loop))
        stack.enter_context(blaming(*experiment.own_code))
        if options.broker:
            runner.run(check_outside(options.broker, experiment.file.rig))
        return runner.run(_Session(experiment, options, resumption, budget).run(site))


def _open_budget(experiment: Experiment, resumption: Resumption | None, stack: ExitStack) -> Budget:
    budget = Budget(experiment.file, resumption.codes if resumption else experiment.file.codes)
    stack.callback(budget.close)
    if not (resumption and resumption.is_task_finished):
        budget.check_room(experiment.origin)
    return budget


class _Session:
    def __init__(
        self,
        experiment: Experiment,
        options: Options,
        resumption: Resumption | None,
        budget: Budget | None,
    ) -> None:
        self._experiment, self._options, self._resumption = experiment, options, resumption
        self._budget = budget
        self._supervisor = Supervisor(experiment.own_code)
        self._has_started = False

    async def run(self, site: Site) -> Outcome:
        supervisor = self._supervisor
        with on_interrupt(lambda: supervisor.end("interrupted")):
            recorder = Recorder(self._options.out, lambda _: supervisor.end(_disk_reason(recorder)))
            try:
                async with AsyncExitStack() as stack:
                    await self._run_recorded(recorder, site, stack)
            except InputError as error:
                supervisor.end_for_input(error)
            finally:
                await recorder.close()
        if not self._has_started and (supervisor.input_error or recorder.failure):
            recorder.path.unlink(missing_ok=True)  # it holds nothing, and would be in the way
            failure = InputError(f"{recorder.path}: cannot be written: {recorder.failure}")
            raise supervisor.input_error or failure
        reason = _disk_reason(recorder) if recorder.failure else supervisor.reason
        return Outcome(reason, self._experiment.seed, recorder.path)

    async def _run_recorded(self, recorder: Recorder, site: Site, stack: AsyncExitStack) -> None:
        experiment, options, resumption = self._experiment, self._options, self._resumption
        supervisor, budget = self._supervisor, self._budget
        resumed = resumption and resumption.record.header
        header = new_header(experiment, "live", now_ns(), resumed, budget.given_ml if budget else 0)
        recorder.write(header, header.started_ns)
        recorder.flush()
        if budget:
            budget.begin(header, resumption.given_today_ml if resumption else float)
        supervisor.work(keep_awake())

        own_agents: list[OwnAgents] = []

        def run_own(seats: dict[int, AgentSeat]) -> Callable[[], OwnAgents]:
            own_agents.append(OwnAgents(experiment, seats))
            stack.push_async_callback(own_agents[-1].close)
            return own_agents[-1].afresh

        scheduler = Scheduler(experiment.engine(), experiment.players(run_own))
        kept = await resumption.catch_up(scheduler, recorder, header) if resumption else []
        publisher, broker = await self._start_mqtt(stack)
        await recorder.ready()
        if recorder.failure:
            return
        check_alone(recorder.path, header)
        publishes_events = experiment.file.mqtt.events
        hub = Hub(scheduler, recorder, publisher, publishes_events, supervisor.end_for_task)
        hub.tap = options.tap
        room = Room(experiment, hub, site, supervisor, options.headless, budget)
        room.restore(kept)
        for agents in own_agents:
            supervisor.work(agents.run(hub, room.roster))
        is_open = bool(options.listen or (options.broker and not options.broker.is_local))
        await room.open(stack, broker, is_open)
        self._announce(site, room)
        stack.enter_context(room.console.hearing_the_log())
        stack.enter_context(_frozen_heap())
        room.begin()

        await supervisor.wait()
        self._has_started = hub.engine.status is not Status.WAITING
        await room.close(has_played=self._has_started or resumption is not None)
        hub.close()
        hub.note(Ending(now_ns(), supervisor.reason, hub.engine.recordable_state()))

    async def _start_mqtt(self, stack: AsyncExitStack) -> tuple[Publisher, Callable[[], Address]]:
        outside, embedded = self._options.broker, EmbeddedBroker(self._options.listen)
        if outside is None:
            stack.push_async_callback(embedded.close)
            await embedded.start()
            self._supervisor.work(embedded.maintain())
        file = self._experiment.file
        locate = (lambda: outside) if outside else embedded.running_address
        publisher = Publisher(locate, file.rig, file.task)
        publishing = self._supervisor.watch(publisher.run())

        async def close() -> None:
            publisher.close()
            await asyncio.wait([publishing], timeout=1)
            publishing.cancel()

        stack.push_async_callback(close)
        _log.info("MQTT:    %s, topics looprig/%s/#", outside or embedded.address, file.rig)
        with suppress(TimeoutError):  # so that subscribers see the session from its start
            await asyncio.wait_for(publisher.has_tried.wait(), 1)
        return publisher, locate

    def _announce(self, site: Site, room: Room) -> None:
        _log.info("Record:  %s", self._options.out)
        _log.info("Console: %s", room.console.url)
        _log.info("Screen:  %s", room.screens.url)
        if room.screens.phone_urls and not site.is_open:
            _log.info("Phones cannot reach this computer unless you add --listen ADDRESS.")
        if not self._options.headless:
            urls = [room.screens.url, *([room.console.url] if room.roster.hold else [])]
            threading.Thread(target=lambda: [*map(webbrowser.open_new, urls)], daemon=True).start()


def _disk_reason(recorder: Recorder) -> str:
    return as_text(
        f"{recorder.path} cannot be written: {recorder.failure}. What it holds can be read."
    )


@contextmanager
def _frozen_heap() -> Iterator[None]:
    """A full collection would take milliseconds to look through all that start-up has left."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
