"""Seats that are played over MQTT. protocol/MQTT.md is the normative text."""

import asyncio
import secrets
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Literal, NoReturn

import aiomqtt
from msgspec import DecodeError, Meta, Struct, json

from looprig.agents.agent import Reach
from looprig.agents.scheduler import as_samples
from looprig.alarm import now_ns
from looprig.engine.inputs import Edge
from looprig.engine.stage import to_ns
from looprig.experiment.experiment import Experiment
from looprig.experiment.seats import RemoteSeat
from looprig.live.broker import Address, connect
from looprig.live.hub import Hub
from looprig.live.roster import Roster
from looprig.live.web import Allowance
from looprig.record.format.entries import Refusals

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
    value: Literal[0, 1] = 1
    x: _Deflection = 0
    y: _Deflection = 0


class Remotes:
    """`tokens` are by seat; there are none if only this computer can reach the broker."""

    def __init__(
        self,
        experiment: Experiment,
        address: Callable[[], Address],
        is_open: bool,
        hub: Hub,
        roster: Roster,
    ) -> None:
        seats = [seat for seat in experiment.seats if isinstance(seat, RemoteSeat)]
        self.tokens = {seat.number: secrets.token_urlsafe(12) for seat in seats if is_open}
        self._seats = {f"looprig/{experiment.file.rig}/seat/{it.number}/input": it for it in seats}
        self._experiment, self._address, self._hub, self._roster = experiment, address, hub, roster
        self._allowances = {seat: Allowance(_MOST_MESSAGES_PER_S) for seat in seats}
        self._last_seq: dict[RemoteSeat, int] = {}
        self._heard: dict[RemoteSeat, tuple[int, int]] = {}  # when, and in which round of the watch
        self._round = 0
        self._totals: Counter[str] = Counter()
        self._unrecorded: dict[str, Counter[str]] = defaultdict(Counter)
        self._published_ns = {hub.states.seq: now_ns()}
        hub.states.on_change.append(self._note_state)

    async def run(self) -> NoReturn:
        watcher = asyncio.create_task(self._watch())
        try:
            while True:
                with suppress(aiomqtt.MqttError):
                    async with connect(
                        self._address(), max_queued_incoming_messages=_MOST_WAITING
                    ) as client:
                        await self._listen(client)
                await asyncio.sleep(0.5)
        finally:
            watcher.cancel()

    def health(self) -> tuple[str, bool, str]:
        refused = ", ".join(f"{count} {reason}" for reason, count in self._totals.items())
        return "remote seats", not refused, f"refused: {refused}" if refused else "nothing refused"

    def record_refusals(self) -> None:
        while self._unrecorded:
            self._hub.note(Refusals(now_ns(), *self._unrecorded.popitem()))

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
            reason = self._take(seat, message) if self._allowances[seat].take() else "flooding"
            if reason:
                self._totals[reason] += 1
                self._unrecorded[seat.source][reason] += 1
            if reason == "flooding" and (topic not in resting or resting[topic].done()):
                resting[topic] = asyncio.create_task(rest(topic))

    def _take(self, seat: RemoteSeat, raw: aiomqtt.Message) -> str | None:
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
        self._last_seq[seat], self._heard[seat] = message.seq, (now_ns(), self._round)
        if seat.source not in self._roster.present:
            self._roster.arrive(seat.source)
            self._hub.states.repeat()
        return None if message.input is None else self._act(seat, message)

    def _act(self, seat: RemoteSeat, message: _Message) -> str | None:
        task, time_ns, state = self._experiment.paradigm.task, now_ns(), message.state or 0
        if (
            message.input not in (*task.buttons, task.stick)
            or not 0 < state <= self._hub.states.seq
        ):
            return "malformed"
        # It was made between the state that it answers and now, and is as old as that is outdated.
        outdated_ns = (
            self._published_ns.get(state + 1, time_ns) if state in self._published_ns else 0
        )
        if time_ns - outdated_ns > to_ns(self._experiment.file.session.late_after_s):
            return "late"
        error_ns, control = time_ns - self._published_ns[state], message.input or ""
        if control == task.stick:
            reach = Reach(seat.number, control, time_ns, 0, [(message.x, message.y)])
            self._hub.apply(as_samples(reach, seat.source, 0, error_ns))
        else:
            self._hub.apply(
                Edge(seat.number, control, message.value, seat.source, time_ns, error_ns)
            )
        return None

    def _note_state(self) -> None:
        seq = self._hub.states.seq
        self._published_ns.setdefault(seq, now_ns())
        self._published_ns.pop(seq - _STATES_KEPT, None)

    async def _watch(self) -> NoReturn:
        """Counts rounds and not time, so that a stalled host blames no seat."""
        while True:
            await asyncio.sleep(1)
            self._round += 1
            self.record_refusals()
            for seat, (heard_ns, heard_in) in self._heard.items():
                if self._round - heard_in > _SILENT_S:
                    self._roster.leave(
                        seat.source, f"it has been silent for {_SILENT_S} s", heard_ns
                    )
