"""Builds the components that an experiment needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from looprig.engine.rig import Drive
from looprig.experiment.places.seats import RemoteSeat
from looprig.live.agents.own_agents import AgentProcess, OwnAgents
from looprig.live.component import Component, Inbox
from looprig.live.devices.board import Board
from looprig.live.devices.budget import Budget
from looprig.live.devices.lsl import Streams, check_lsl
from looprig.live.devices.markers import Markers
from looprig.live.devices.outputs import Outputs
from looprig.live.devices.reflexes import Reflexes
from looprig.live.devices.valves import Valves
from looprig.live.dispatcher import Dispatcher
from looprig.live.mqtt.broker import Broker
from looprig.live.mqtt.publisher import Publisher
from looprig.live.mqtt.remote_seats import RemoteSeats
from looprig.live.mqtt.states import States
from looprig.live.recorder import Recorder
from looprig.live.subjects import Subjects
from looprig.live.web.console import Console
from looprig.live.web.participants.page_words import page_words
from looprig.live.web.participants.preflight import DisplayNeeds
from looprig.live.web.participants.screens import Screens
from looprig.live.web.server import Server
from looprig.live.web.site import Site
from looprig.media.store import MediaStore
from looprig.record.format.entries import Header
from looprig.session.machine import Session
from looprig.subjects.subject import Claims

Onlooker = Callable[[Console, Session, Budget | None, Inbox], Component]
"""Makes one more component, which sees what the console does."""


@dataclass(frozen=True)
class Resources:
    """What is opened before the session is, so that a failure leaves nothing behind."""

    recorder: Recorder
    header: Header
    claims: Claims
    site: Site
    broker: Broker
    budget: Budget | None
    agent_processes: Sequence[AgentProcess]
    media: MediaStore
    display_needs: DisplayNeeds
    foreseen_drives: Sequence[Drive]
    onlooker: Onlooker | None


def build_components(dispatcher: Dispatcher, resources: Resources) -> list[Component]:
    """In the order in which they take a message and are closed, which is the most urgent first."""
    conductor, broker = dispatcher.conductor, resources.broker
    session, engine = conductor.session, conductor.engine
    experiment, file = session.experiment, session.experiment.file
    controllers = session.memory.controllers

    for_boards = controllers, resources.foreseen_drives, count(), dispatcher
    boards = {name: Board(experiment, name, *for_boards) for name in file.boards}
    valves = resources.budget and Valves(file, resources.budget, boards, dispatcher)
    parts: list[Component] = [Outputs(session, engine.stage.rig, boards, valves, dispatcher)]
    if experiment.task_outputs:
        parts.append(Reflexes(experiment, engine, boards, valves, dispatcher))
    parts += [valves] if valves else []
    parts += boards.values()
    parts += (OwnAgents(process, dispatcher) for process in resources.agent_processes)

    remote_tokens: dict[int, str] = {}
    if any(isinstance(seat, RemoteSeat) for seat in experiment.seats):
        parts.append(remotes := RemoteSeats(experiment, broker, dispatcher))
        remote_tokens = remotes.tokens
    if check_lsl(experiment):
        parts.append(Streams(experiment, engine, dispatcher))
    publisher = Publisher(broker.running_address, file.rig, file.task)
    parts.append(States(engine, publisher, file.mqtt.events, dispatcher))
    if file.lsl.markers:
        parts.append(Markers(file.rig, file.lsl.presses))

    kept = resources.header, resources.recorder.path, resources.claims
    parts.append(Subjects(session, engine, *kept, dispatcher))

    server = Server(resources.site, resources.media, page_words(experiment))
    parts.append(screens := Screens(conductor, server, resources.display_needs, dispatcher))
    links = screens.links, remote_tokens
    console = Console(conductor, server, dispatcher, resources.recorder, tuple(parts), *links)
    seen = console, session, resources.budget
    onlookers = [resources.onlooker(*seen, dispatcher)] if resources.onlooker else []
    return [*parts, console, *onlookers, server]
