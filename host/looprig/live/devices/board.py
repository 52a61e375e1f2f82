"""Turns what one board tells into the inputs of its seats."""

import asyncio
import logging
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from looprig.boards.link.connection import Connection
from looprig.boards.link.traces import Trace, Traces
from looprig.boards.rig import about_board, check_fit
from looprig.engine.inputs import Edge, Gap, Readings, Samples, Signal, Stamp
from looprig.engine.rig import Drive
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.places.seats import BoardSeat, HumanSeat
from looprig.live.component import WARNING_LASTS_NS, Component, Health, Inbox
from looprig.live.devices.sender import Sender
from looprig.record.format.entries import Attached, Probe, Pulse
from looprig.session.effects import Rebind, StopOutputs
from looprig.session.events import Arrived, Left
from looprig.session.sources import Source, SourceKind
from looprig.system.clock import now_ns
from looprig.wire.clock import Exchange, board_precision
from looprig.wire.link import Phase
from looprig.wire.news import (
    ChannelBlock,
    Disarmed,
    Dropped,
    Fell,
    Identified,
    InputEdge,
    Loss,
    Muted,
    News,
    Opened,
    PulseOutcome,
    Reflexed,
    SampleBlock,
)

_SLOW_ROUND_TRIP_NS = 5_000_000  # USB takes one or two milliseconds
_CURE_FOR_SLOWNESS = "A serial adapter may be batching bytes: set its latency timer to 1 ms."
_LOST_INPUTS = (
    "it has just lost inputs",
    "The trials are flagged. If it happens again, change the cable or the port.",
)
_TROUBLES = {
    "muted": (
        "{} floods, and is muted",
        "Check its wire. If it is a photodiode, the backlight flickers: try full brightness.",
    ),
    "missed": ("it has just missed samples", "The trials are flagged. Lower stick_hz, or deploy."),
    "clock": ("its clock has stepped", "The trials are flagged. Run `looprig device conform`."),
}
_OUTCOMES = {
    "expired": "an output came too late, and was not given",
    "refused": "an output was refused: it was still on or resting, or beyond its profile's limits",
    "unknown": "it is unknown whether an output was given",
}
_log = logging.getLogger(__name__)


class BoardOpened(Struct, frozen=True):
    """A board takes commands from now on. It may have lost its levels and its reflexes."""

    board: str


class LevelFell(Struct, frozen=True):
    """A board has let go of a level."""

    board: str
    report: Fell


class Board(Component):
    """Keeps one board connected. `controllers` are those of all the people, by seat.

    `names` has the task's name for each of its own that is wired. `foreseen` is what the task is
    known to ask of its outputs.
    """

    takes = (Rebind, StopOutputs)

    def __init__(
        self,
        experiment: Experiment,
        name: str,
        controllers: Mapping[int, HumanSeat],
        foreseen: Sequence[Drive],
        tickets: Iterator[int],
        inbox: Inbox,
    ) -> None:
        self._experiment, self.name, self._inbox = experiment, name, inbox
        self._source = str(Source(SourceKind.BOARD, name))
        self._boot = 0
        self.is_present = self._is_slow = self._was_ever_slow = False
        wires = experiment.file.wires.items()
        self.names = {wire.pin: own_name for own_name, wire in wires if wire.board == name}
        self._foreseen, self._traces = foreseen, Traces()
        self._position = self._origin = 0  # the encoder's, now and as the board's session began
        self._told_outcomes: set[str] = set()
        self._complete_ns: int | None = None
        self._gaps = 0
        self._troubles: dict[tuple[str, str], int] = {}  # until when each cause and stream is shown
        self._bind(controllers)
        task, boards = experiment.paradigm.task, experiment.file.boards
        is_planned_stick = task.stick and BoardSeat(name, ()) in experiment.people.values()
        self._samples_stick = bool(
            self._stick or is_planned_stick or (task.stick and boards[name].spare)
        )
        # Its own port first; after a replug it may turn up on another board's.
        ports = dict.fromkeys(
            board.port for board in (boards[name], *boards.values()) if board.port
        )
        stick_hz = boards[name].stick_hz if self._samples_stick else 0
        self._connection = Connection(list(ports), boards[name].id, stick_hz, self._take_news)
        self.sender = Sender(self._source, self._connection, tickets, inbox)
        self._connection.on_trouble = lambda trouble: _log.warning("%s: %s.", self._source, trouble)

    async def start(self) -> None:
        self._inbox.spawn(self._maintain())

    def take(self, message: Rebind | StopOutputs) -> None:
        if isinstance(message, Rebind):
            self._bind(message.controllers)
        else:
            self.sender.withdraw()

    def health(self) -> Iterator[Health]:
        if not self.is_present:
            return
        link = self._connection.link
        details = [
            f"drift {link.prober.clock.drift_ppm:+z.0f} ppm",
            f"{link.bad_frames} bad frames",
        ]
        if link.prober.is_ready:
            details.insert(0, f"round trip {link.prober.round_trip_ns / 1e6:.1f} ms")
        text = ", ".join([*details, f"{self._gaps} gaps"])
        (cause, stream), until_ns = max(
            self._troubles.items(), key=lambda trouble: trouble[1], default=(("", ""), 0)
        )
        if now_ns() < until_ns:
            what, cure = _TROUBLES.get(cause, _LOST_INPUTS)
            yield Health(self._source, f"{what.format(stream)}; {text}", cure)
        elif self._is_slow:
            yield Health(self._source, f"it answers slowly; {text}", _CURE_FOR_SLOWNESS)
        else:
            yield Health(self._source, text)

    async def close(self, end_ns: int) -> None:
        """First gives the pulses that still wait, unless those have been withdrawn."""
        link = self._connection.link
        while link.phase is Phase.OPEN and link.commands.queues:
            await asyncio.sleep(0.01)
        self.sender.withdraw()
        await self._connection.finish(end_ns)

    def traces(self) -> list[Trace]:
        """Of its channels, and of the inputs that are no mere buttons."""
        link, time_ns = self._connection.link, now_ns()
        if not (self.is_present and link.description and link.heartbeat):
            return []
        traces = [
            self._traces.of(name, time_ns, link.heartbeat.levels >> index & 1)
            for index, name in enumerate(link.description.inputs)
            if name in self.names or not name.startswith("button")
        ]
        return traces + [
            self._traces.of(channel.name, time_ns) for channel in link.description.all_channels
        ]

    async def _maintain(self) -> None:
        with about_board(self._experiment, self.name):
            await self._connection.maintain()

    def _bind(self, controllers: Mapping[int, HumanSeat]) -> None:
        task = self._experiment.paradigm.task
        self._buttons: dict[str, tuple[int, str]] = {}
        self._stick: tuple[int, str] | None = None
        for number, seat in controllers.items():
            if isinstance(seat, BoardSeat) and seat.board == self.name:
                for input, control in zip(seat.inputs, task.controls(), strict=False):
                    self._buttons[input] = number, control
                if task.stick and not seat.inputs:
                    self._stick = number, task.stick

    def _take_news(self, news: News) -> None:
        inbox, source = self._inbox, self._source
        inbox.received_ns = self._connection.received_ns
        if not isinstance(news, InputEdge):
            self._take_other(news)
            return
        stamp = Stamp(source, self._boot, news.device_us)
        if button := self._buttons.get(news.input):
            seat, control = button
            inbox.apply(Edge(seat, control, news.value, source, news.time_ns, news.error_ns, stamp))
        else:
            when, name = (news.time_ns, news.error_ns, stamp), self.names.get(news.input)
            inbox.apply(Signal(news.input, news.value, source, *when, name))
            self._traces.take(news)

    def _take_other(self, news: News) -> None:
        inbox, source = self._inbox, self._source
        match news:
            case SampleBlock(device_us, time_ns, error_ns, offsets_us, x, y) if self._stick:
                stamp = Stamp(source, self._boot, device_us)
                inbox.apply(
                    Samples(*self._stick, offsets_us, x, y, source, time_ns, error_ns, stamp)
                )
            case PulseOutcome(ticket, outcome, time_ns, error_ns, device_us):
                stamp = None if device_us is None else Stamp(source, self._boot, device_us)
                inbox.record(Pulse(ticket, outcome, time_ns, error_ns, stamp))
                if outcome != "fired" and outcome not in self._told_outcomes:
                    self._told_outcomes.add(outcome)
                    _log.warning(
                        "On %s, %s. The table outputs has each.", source, _OUTCOMES[outcome]
                    )
            case ChannelBlock():
                self._take_readings(news)
            case Reflexed() | Disarmed():
                inbox.announce(news)
            case Fell():
                inbox.announce(LevelFell(self.name, news))
            case Exchange():
                inbox.record(Probe(source, self._boot, news, self._complete_ns))
                # For the next probe: more news of this read may follow, which it already counts.
                self._complete_ns = self._connection.link.complete_ns
                self._watch_round_trip()
            case Loss():
                self._lose(news)
            case Muted():
                self._mute(news)
            case Identified():
                self._attach(news)
            case Opened():
                self._arrive()
            case Dropped(reason) if self.is_present:
                self.is_present = False
                since_ns = self._connection.link.complete_ns
                inbox.tell(Left(Source(SourceKind.BOARD, self.name), reason, since_ns))
            case _:
                pass

    def _take_readings(self, block: ChannelBlock) -> None:
        """An encoder goes on from where it was, if the board has begun to count anew."""
        if not block.interval_us:
            self._position = self._origin + block.counts[0]
            block = replace(block, counts=(self._position,))
        pin, unit, zero, per_count = block.channel
        when = block.time_ns, block.error_ns, Stamp(self._source, self._boot, block.device_us)
        samples = zero, per_count, block.interval_us, block.counts
        self._inbox.apply(Readings(pin, self.names.get(pin), unit, *samples, self._source, *when))
        self._traces.take(block)

    def _mute(self, muted: Muted) -> None:
        """A seat's gap begins at once, since that releases its button."""
        source, input, from_ns = self._source, muted.input, muted.from_ns
        if self._is_new_trouble("muted", input):
            _log.warning("%s: %s floods, and is muted until it is calm.", source, input)
        if button := self._buttons.get(input):
            self._inbox.apply(Gap(source, input, from_ns, from_ns, None, "muted", button))

    def _lose(self, loss: Loss) -> None:
        source, stream, lost, cause = self._source, loss.stream, loss.lost, loss.cause
        button = self._buttons.get(stream) if cause == "muted" else None
        signal = self.names.get(stream) if cause == "muted" else None
        self._inbox.apply(
            Gap(source, stream, loss.from_ns, loss.to_ns, lost, cause, button, signal)
        )
        if cause in ("reboot", "taken"):
            self._origin = self._position
        # A trouble that endures comes piece by piece, and is told once.
        if self._is_new_trouble(cause, stream) or cause not in _TROUBLES:
            count = "an unknown number of inputs" if lost is None else f"{lost} {stream}"
            seconds = (loss.to_ns - loss.from_ns) / 1e9
            _log.warning("%s has a gap of %.3f s (%s): %s.", source, seconds, cause, count)

    def _is_new_trouble(self, cause: str, stream: str) -> bool:
        """Notes it, for the console."""
        is_new = now_ns() >= self._troubles.get((cause, stream), 0)
        self._troubles[cause, stream] = now_ns() + WARNING_LASTS_NS
        self._gaps += is_new or cause not in _TROUBLES
        return is_new

    def _arrive(self) -> None:
        self.is_present, description = True, self._connection.link.description
        assert description
        buttons = tuple(name for name in description.inputs if name.startswith("button"))
        has_stick = self._samples_stick and bool(description.stick_hz)
        source = Source(SourceKind.BOARD, self.name)
        used = {table.output for table in self._experiment.all_outputs if table.board == self.name}
        to_try = tuple(
            limits.name
            for limits in description.outputs
            if limits.name in used or not description.may_be_a_valve(limits.name)
        )
        self._inbox.announce(BoardOpened(self.name))
        self._inbox.tell(Arrived(source, description.stick_calibration, buttons, has_stick, to_try))

    def _attach(self, news: Identified) -> None:
        self._boot, description = news.boot, news.description
        if description.restarted:
            _log.warning("%s has restarted by itself: %r.", self._source, description.restarted)
        precision = board_precision(description.stamp_error_us)
        facts = description.model_dump(mode="json")
        self._inbox.record(Attached(now_ns(), self._source, news.boot, precision, facts))
        self.sender.describe(None)  # so that nothing is sent to a board that does not fit
        try:
            with about_board(self._experiment, self.name):
                check_fit(self._experiment, self.name, description, self._foreseen)
        except InputError as error:
            self._inbox.fail(error)
            return
        self.sender.describe(description)

    def _watch_round_trip(self) -> None:
        prober = self._connection.link.prober
        self._is_slow = prober.is_ready and prober.round_trip_ns > _SLOW_ROUND_TRIP_NS
        if self._is_slow and not self._was_ever_slow:
            self._was_ever_slow = True
            _log.warning(
                "%s answers slowly, in %.0f ms, so its presses act late and their error bounds are "
                "wider. %s",
                self._source,
                prober.round_trip_ns / 1e6,
                _CURE_FOR_SLOWNESS,
            )
