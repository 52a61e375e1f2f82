"""Seats that are played over MQTT. protocol/MQTT.md is the normative text."""

import asyncio
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Literal, NoReturn

import aiomqtt
from msgspec import DecodeError, Meta, Struct, json

from looprig.agents.agent import Reach
from looprig.agents.moves import as_samples
from looprig.engine.display.controls import Value, is_value
from looprig.engine.inputs import Answered, Edge
from looprig.engine.stage import to_ns
from looprig.experiment.experiment import Experiment
from looprig.experiment.places.seats import RemoteSeat
from looprig.live.allowance import Allowance
from looprig.live.component import WARNING_LASTS_NS, Component, Health, Inbox, Published
from looprig.live.mqtt.broker import Broker, connect
from looprig.record.format.entries import Refusals
from looprig.session.events import Arrived, Left
from looprig.session.sources import source_named
from looprig.system.clock import now_ns

_LARGEST_MESSAGE = 1024
_MOST_MESSAGES_PER_S = 200
_MOST_WAITING = 1000
_SILENT_S = 3
_STATES_KEPT = 4096
_Deflection = Annotated[float, Meta(ge=-1, le=1)]


class _Message(Struct, forbid_unknown_fields=True):
    seq: Annotated[int, Meta(ge=0, le=2**63 - 1)]
    token: str = ""
    state: int | None = None
    input: str | None = None
    answer: Value | None = None
    value: Literal[0, 1] = 1
    x: _Deflection = 0
    y: _Deflection = 0


class RemoteSeats(Component):
    """`tokens` are by seat; there are none if only this computer can reach the broker."""

    takes = (Published,)

    def __init__(self, experiment: Experiment, broker: Broker, inbox: Inbox) -> None:
        seats = [seat for seat in experiment.seats if isinstance(seat, RemoteSeat)]
        self.tokens = {seat.number: secrets.token_urlsafe(12) for seat in seats if broker.is_open}
        self._seats = {
            f"looprig/{experiment.file.rig}/seat/{seat.number}/input": seat for seat in seats
        }
        self._experiment, self._broker, self._inbox = experiment, broker, inbox
        self._allowances = {seat: Allowance(_MOST_MESSAGES_PER_S) for seat in seats}
        self._last_seq: dict[RemoteSeat, int] = {}
        self._heard: dict[RemoteSeat, tuple[int, int]] = {}  # when, and in which round of the watch
        self._round = 0
        self._totals: Counter[str] = Counter()
        self._unrecorded: dict[str, Counter[str]] = defaultdict(Counter)
        self._refusal_shown_until_ns = 0
        self._published_ns: dict[int, int] = {}
        self._newest_seq = 0
        self._jobs: list[asyncio.Task[NoReturn]] = []

    async def start(self) -> None:
        self._jobs = [self._inbox.spawn(job) for job in (self._stay_connected(), self._watch())]

    def take(self, message: Published) -> None:
        self._newest_seq = message.seq
        self._published_ns.setdefault(message.seq, now_ns())
        self._published_ns.pop(message.seq - _STATES_KEPT, None)

    def health(self) -> Iterator[Health]:
        refused = ", ".join(f"{count} {reason}" for reason, count in self._totals.items())
        is_recent = now_ns() < self._refusal_shown_until_ns
        cure = "Check its program's token, rate and messages. What is refused moves nothing."
        text = f"refused: {refused}" if refused else "nothing refused"
        yield Health("remote seats", text, cure if is_recent else "")

    async def close(self, end_ns: int) -> None:
        for job in self._jobs:
            job.cancel()
        self._record_refusals()

    async def _stay_connected(self) -> NoReturn:
        while True:
            with suppress(aiomqtt.MqttError, OSError):
                address = self._broker.running_address()
                async with connect(address, max_queued_incoming_messages=_MOST_WAITING) as client:
                    await self._listen(client)
            await asyncio.sleep(0.5)

    def _record_refusals(self) -> None:
        while self._unrecorded:
            self._inbox.record(Refusals(now_ns(), *self._unrecorded.popitem()))

    async def _listen(self, client: aiomqtt.Client) -> None:
        async def rest(topic: str) -> None:
            with suppress(aiomqtt.MqttError):
                await client.unsubscribe(topic)
                await asyncio.sleep(1)
                await client.subscribe(topic)

        resting: dict[str, asyncio.Task[None]] = {}
        await client.subscribe([(topic, 0) for topic in self._seats])
        async for message in client.messages:
            if not (seat := self._seats.get(topic := message.topic.value)):
                continue
            reason = (
                self._take_message(seat, message) if self._allowances[seat].take() else "flooding"
            )
            if reason:
                self._totals[reason] += 1
                self._refusal_shown_until_ns = now_ns() + WARNING_LASTS_NS
                self._unrecorded[seat.source][reason] += 1
            if reason == "flooding" and (topic not in resting or resting[topic].done()):
                resting[topic] = asyncio.create_task(rest(topic))

    def _take_message(self, seat: RemoteSeat, raw: aiomqtt.Message) -> str | None:
        """Returns the reason, if it moves nothing."""
        if raw.retain:
            return "retained"
        if not isinstance(raw.payload, bytes) or len(raw.payload) > _LARGEST_MESSAGE:
            return "oversized"
        try:
            message = json.decode(raw.payload, type=_Message)
        except (DecodeError, UnicodeDecodeError):
            return "malformed"
        if self.tokens and not secrets.compare_digest(
            message.token.encode(), self.tokens[seat.number].encode()
        ):
            return "unauthorised"
        if message.seq <= self._last_seq.get(seat, -1):
            return "repeated"
        is_new = seat not in self._heard
        self._last_seq[seat], self._heard[seat] = message.seq, (now_ns(), self._round)
        if is_new:
            self._inbox.tell(Arrived(source_named(seat.source)))
        return None if message.input is None else self._act(seat, message)

    def _act(self, seat: RemoteSeat, message: _Message) -> str | None:
        task, time_ns, state = self._experiment.paradigm.task, now_ns(), message.state or 0
        is_answer = message.answer is not None
        is_known = (
            is_value(message.answer) if is_answer else message.input in (*task.buttons, task.stick)
        )
        if not (is_known and 0 < state <= self._newest_seq):
            return "malformed"
        # We only know that the input was made after the state that it answers. It is late if that
        # state was replaced too long ago.
        outdated_ns = (
            self._published_ns.get(state + 1, time_ns) if state in self._published_ns else 0
        )
        if time_ns - outdated_ns > to_ns(self._experiment.file.session.late_after_s):
            return "late"
        error_ns, control = time_ns - self._published_ns[state], message.input or ""
        if message.answer is not None:
            self._inbox.apply(
                Answered(seat.number, control, message.answer, seat.source, time_ns, error_ns)
            )
        elif control == task.stick:
            reach = Reach(seat.number, control, time_ns, 0, [(message.x, message.y)])
            self._inbox.apply(as_samples(reach, seat.source, 0, error_ns))
        else:
            self._inbox.apply(
                Edge(seat.number, control, message.value, seat.source, time_ns, error_ns)
            )
        return None

    async def _watch(self) -> NoReturn:
        """Counts rounds and not time, so that a stalled host blames no seat."""
        while True:
            await asyncio.sleep(1)
            self._round += 1
            self._record_refusals()
            for seat, (heard_ns, heard_in) in list(self._heard.items()):
                if self._round - heard_in > _SILENT_S:
                    del self._heard[seat]
                    trouble = f"it has been silent for {_SILENT_S} s"
                    self._inbox.tell(Left(source_named(seat.source), trouble, heard_ns))
