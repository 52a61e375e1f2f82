"""Runs one live session from its first byte to its finished record."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from looprig.agents.agent import Holds
from looprig.agents.scheduler import Scheduler
from looprig.boards.rig import check_ports
from looprig.errors import InputError
from looprig.experiment.archive import Archive
from looprig.experiment.experiment import Experiment
from looprig.experiment.own.own_code import blaming
from looprig.files import as_text
from looprig.live.agents.own_agents import AgentProcess
from looprig.live.components import Onlooker, Resources, build_components
from looprig.live.devices.budget import Budget
from looprig.live.devices.lsl import check_lsl
from looprig.live.dispatcher import Dispatcher, Tap
from looprig.live.mqtt.broker import Address, Broker, EmbeddedBroker, OutsideBroker, check_outside
from looprig.live.recorder import Recorder
from looprig.live.resume import Resumption
from looprig.live.stored_lags import stored_lags
from looprig.live.subjects import check_resumption
from looprig.live.web.participants.preflight import DisplayNeeds
from looprig.live.web.site import Hosting, Site, listen
from looprig.media.survey import survey
from looprig.offline.checks.foresight import foresee
from looprig.record.format.entries import Ending, Header
from looprig.record.format.header import new_header
from looprig.record.takes import check_alone
from looprig.session.events import Halted, Opened
from looprig.session.machine import Session
from looprig.session.phases import End
from looprig.subjects.subject import Claims, subjects_by_seat
from looprig.system.awake import keep_awake
from looprig.system.clock import now_ns
from looprig.system.garbage import frozen_heap, seldom_collected
from looprig.system.loops import new_loop
from looprig.system.signals import on_interrupt

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    """What the command line says, beside the experiment."""

    out: Path
    headless: bool = False
    broker: Address | None = None
    hosting: Hosting = field(default_factory=Hosting)
    resume: Path | None = None
    tap: Tap | None = None
    onlooker: Onlooker | None = None


@dataclass(frozen=True)
class Outcome:
    """`reason` is the words of an End, or what went wrong. `out` is where the record is now."""

    reason: str
    is_normal: bool
    seed: int
    out: Path


def run(experiment: Experiment, options: Options) -> Outcome:
    """Blocks until the session is closed. Ctrl-C closes it, with a complete record."""
    old, out = options.resume, options.out
    resumption = Resumption.prepare(experiment, old, out) if old else None
    if resumption:
        experiment = resumption.experiment
    check_ports(experiment)
    check_lsl(experiment)
    experiment.check_policies()
    session = Session(experiment, options.headless, resumption and resumption.facts, now_ns())
    with ExitStack() as stack:
        claims, codes = Claims(), session.memory.codes
        stack.callback(claims.keep_only)
        claims.add(subjects_by_seat(experiment.file, codes).values())
        if resumption:
            check_resumption(experiment.file, codes, resumption.record.header)
        budget = _open_budget(session, resumption, stack) if experiment.file.reward else None
        site = stack.enter_context(listen(options.hosting))
        runner = stack.enter_context(asyncio.Runner(loop_factory=new_loop))
        stack.enter_context(blaming(*experiment.own_code))
        if options.broker:
            runner.run(check_outside(options.broker, experiment.file.rig))
        return runner.run(_Run(session, options, resumption, claims, budget, site).to_its_end())


def _open_budget(session: Session, resumption: Resumption | None, stack: ExitStack) -> Budget:
    budget = Budget(session.experiment.file, session.memory.codes)
    stack.callback(budget.close)
    if not resumption:
        budget.check_room(session.experiment.origin)
    return budget


class _Run:
    def __init__(
        self,
        session: Session,
        options: Options,
        resumption: Resumption | None,
        claims: Claims,
        budget: Budget | None,
        site: Site,
    ) -> None:
        self._session, self._options, self._resumption = session, options, resumption
        self._claims, self._budget, self._site = claims, budget, site
        experiment = session.experiment
        self._archive = resumption.archive() if resumption else Archive(experiment.folder)
        self._media = survey(experiment, self._archive)
        self._foresight = foresee(experiment)
        self._needs = DisplayNeeds(self._foresight.durations_s, stored_lags(experiment.file.rig))
        self._halts: asyncio.Queue[End] = asyncio.Queue()  # they can come before the session can

    async def to_its_end(self) -> Outcome:
        session = self._session
        with on_interrupt(lambda: self._halts.put_nowait(End.INTERRUPTED)):
            recorder = Recorder(self._options.out, lambda _: self._halts.put_nowait(End.UNRECORDED))
            try:
                async with AsyncExitStack() as stack:
                    error = await self._run_recorded(recorder, stack)
            except InputError as raised:
                error = raised
            finally:
                await recorder.close()
        if not session.has_started and (error or recorder.failure):
            recorder.path.unlink(missing_ok=True)  # it holds nothing, and would be in the way
            raise error or InputError(f"{recorder.path}: cannot be written: {recorder.failure}")
        reason = _disk_reason(recorder) if recorder.failure else str(session.end_reason)
        is_normal = not recorder.failure and session.end is not End.FAILED
        return Outcome(reason, is_normal, session.experiment.seed, recorder.path)

    async def _run_recorded(self, recorder: Recorder, stack: AsyncExitStack) -> InputError | None:
        header = self._write_header(recorder)
        self._archive.record_with(lambda file: recorder.write(file, now_ns()))
        scheduler, processes = self._schedule_agents(stack)
        dispatcher = Dispatcher(self._session, scheduler, recorder, self._options.tap)
        stack.push_async_callback(dispatcher.close)
        dispatcher.spawn(keep_awake())
        if self._resumption:
            with seldom_collected():
                await self._resumption.catch_up(dispatcher.conductor, recorder, header)
            is_only_to_close = (
                self._session.memory.is_past_the_task or scheduler.engine.stage.is_finished
            )
            if self._budget and not is_only_to_close:
                self._budget.check_room(self._session.experiment.origin)
        await recorder.ready()
        if recorder.failure:
            return None
        broker = await self._open_broker(dispatcher, stack)
        check_alone(recorder.path, header)

        resources = Resources(
            recorder,
            header,
            self._claims,
            self._site,
            broker,
            self._budget,
            processes,
            self._media,
            self._needs,
            self._foresight.drives,
            self._options.onlooker,
        )
        components = build_components(dispatcher, resources)
        dispatcher.connect(components)
        _log.info("Record:  %s", self._options.out)
        try:
            for component in components:
                await component.start()
            with frozen_heap():
                dispatcher.spawn(self._pass_on_halts(dispatcher))
                await asyncio.sleep(0)  # a Ctrl-C during the start goes first
                dispatcher.tell(Opened())
                await dispatcher.is_done.wait()
        finally:
            end_ns = now_ns()
            for component in components:
                await component.close(end_ns)
        await dispatcher.end_jobs()
        state = scheduler.engine.recordable_state()
        dispatcher.record(Ending(now_ns(), str(self._session.end_reason), state))
        return dispatcher.input_error

    def _write_header(self, recorder: Recorder) -> Header:
        resumption, budget = self._resumption, self._budget
        resumed, given_ml = (
            resumption and resumption.record.header,
            budget.given_ml if budget else 0,
        )
        header = new_header(
            self._session.experiment, "live", now_ns(), resumed, given_ml, self._needs.lags
        )
        recorder.write(header, header.started_ns)
        recorder.flush()
        if budget:
            budget.begin(header, resumption.given_today_ml if resumption else float)
        return header

    def _schedule_agents(self, stack: AsyncExitStack) -> tuple[Scheduler, list[AgentProcess]]:
        experiment, processes = self._session.experiment, list[AgentProcess]()

        def in_own_process(name: str) -> Callable[[Holds], AgentProcess]:
            processes.append(process := AgentProcess(experiment, name))
            stack.push_async_callback(process.close)
            return process.afresh

        return Scheduler(
            experiment.engine(self._archive), experiment.players(in_own_process)
        ), processes

    async def _open_broker(self, dispatcher: Dispatcher, stack: AsyncExitStack) -> Broker:
        broker: Broker
        if self._options.broker:
            broker = OutsideBroker(self._options.broker, is_site_open=self._site.is_open)
        else:
            broker = EmbeddedBroker(self._options.hosting.address)
            stack.push_async_callback(broker.close)
            await broker.start()
            stack.callback(dispatcher.spawn(broker.maintain()).cancel)
        rig = self._session.experiment.file.rig
        _log.info("MQTT:    %s, topics looprig/%s/#", broker.address, rig)
        return broker

    async def _pass_on_halts(self, dispatcher: Dispatcher) -> None:
        while True:
            dispatcher.tell(Halted(await self._halts.get()))


def _disk_reason(recorder: Recorder) -> str:
    return as_text(
        f"{recorder.path} cannot be written: {recorder.failure}. What it holds can be read."
    )
