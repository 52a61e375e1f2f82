"""Turns what one board tells into the inputs of its seats."""

import logging
from collections.abc import Callable

from looprig.alarm import give_way, now_ns
from looprig.boards.connection import Connection
from looprig.boards.rig import about_board, check_fit, pulse_width_us
from looprig.core.cursor import Calibration
from looprig.engine.inputs import Edge, Gap, Samples, Signal, Stamp
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.schema import OutputTable
from looprig.experiment.seats import BoardSeat
from looprig.live.hub import Hub
from looprig.live.roster import Roster
from looprig.record.format.entries import Attached, Command, Probe, Pulse
from looprig.wire.clock import Exchange, Precision
from looprig.wire.news import (
    Dropped,
    Identified,
    InputEdge,
    Loss,
    News,
    Opened,
    PulseOutcome,
    SampleBlock,
)

_SLOW_ROUND_TRIP_NS = 5_000_000  # USB takes one or two milliseconds
_log = logging.getLogger(__name__)


class Controller:
    def __init__(
        self,
        experiment: Experiment,
        name: str,
        hub: Hub,
        roster: Roster,
        on_error: Callable[[InputError], None],
    ) -> None:
        self._experiment, self._name, self._hub, self._roster = experiment, name, hub, roster
        self._on_error = on_error
        self._source = f"board:{name}"
        self._boot = 0
        self._calibration: Calibration | None = None
        self._is_slow = False
        self._doses: dict[tuple[str, float | None], tuple[int, float | None]] = {}
        self._told_outcomes: set[str] = set()
        self._complete_ns: int | None = None
        self._gaps = 0
        self.on_outcome: list[Callable[[int, str], None]] = []
        task, boards = experiment.paradigm.task, experiment.file.boards
        self._bind()
        roster.on_rebind.append(self._bind)
        self.samples_stick = bool(self._stick or (task.stick and boards[name].spare))
        # Its own port first; after a replug it may turn up on another board's.
        ports = dict.fromkeys(
            board.port for board in (boards[name], *boards.values()) if board.port
        )
        stick_hz = boards[name].stick_hz if self.samples_stick else 0
        self.connection = Connection(list(ports), boards[name].id, stick_hz, self._take)
        self.connection.on_trouble = lambda trouble: _log.warning("%s: %s.", self._source, trouble)

    async def maintain(self) -> None:
        try:
            with about_board(self._experiment, self._name):
                await self.connection.maintain()
        except InputError as error:
            self._on_error(error)

    def drop_ml(self, table: OutputTable) -> float | None:
        """What one pulse gives, if the output is a valve."""
        return table.drop_ml or self._doses[table.output, table.width_ms][1]

    def pulse(
        self, ticket: int, table: OutputTable, event: str, at_ns: int, expires_ns: int
    ) -> None:
        width_us, ml = self._doses[table.output, table.width_ms][0], self.drop_ml(table)
        self.connection.link.pulses.add(ticket, table.output, width_us, expires_ns)
        self.connection.flush()
        give_way()
        self._hub.note(Command(ticket, at_ns, self._source, table.output, event, width_us, ml))

    @property
    def is_present(self) -> bool:
        return self._source in self._roster.present

    def health(self) -> tuple[str, bool, str]:
        link = self.connection.link
        if not self.is_present:
            return self._source, False, self._roster.troubles.get(self._source, "not there yet")
        details = f"round trip {link.prober.round_trip_ns / 1e6:.1f} ms, " * link.prober.is_ready
        details += f"drift {link.prober.clock.drift_ppm:+z.0f} ppm, {link.bad_frames} bad frames"
        return self._source, not (self._gaps or self._is_slow), f"{details}, {self._gaps} gaps"

    def _bind(self) -> None:
        task, seats = self._experiment.paradigm.task, self._roster.people.items()
        own = {n: it for n, it in seats if isinstance(it, BoardSeat) and it.board == self._name}
        self._buttons = {
            input: (number, control)
            for number, seat in own.items()
            for input, control in zip(seat.inputs, task.controls(), strict=False)
        }
        self._stick = next(((n, task.stick or "") for n, it in own.items() if not it.inputs), None)

    def _take(self, news: News) -> None:
        hub, source = self._hub, self._source
        hub.received_ns = self.connection.received_ns
        if not isinstance(news, InputEdge):
            self._take_other(news)
            return
        stamp = Stamp(source, self._boot, news.device_us)
        if button := self._buttons.get(news.input):
            seat, control = button
            hub.apply(Edge(seat, control, news.value, source, news.time_ns, news.error_ns, stamp))
        else:
            hub.apply(Signal(news.input, news.value, source, news.time_ns, news.error_ns, stamp))

    def _take_other(self, news: News) -> None:
        hub, source = self._hub, self._source
        match news:
            case SampleBlock(device_us, time_ns, error_ns, offsets_us, x, y) if self._stick:
                stamp = Stamp(source, self._boot, device_us)
                hub.apply(Samples(*self._stick, offsets_us, x, y, source, time_ns, error_ns, stamp))
            case PulseOutcome(ticket, outcome, time_ns, error_ns, device_us):
                stamp = None if device_us is None else Stamp(source, self._boot, device_us)
                hub.note(Pulse(ticket, outcome, time_ns, error_ns, stamp))
                for listener in self.on_outcome:
                    listener(ticket, outcome)
                if outcome != "fired" and outcome not in self._told_outcomes:
                    self._told_outcomes.add(outcome)
                    _log.warning("A pulse on %s was %s; the record lists each.", source, outcome)
            case Exchange():
                hub.note(Probe(source, self._boot, news, self._complete_ns))
                # For the next probe: more news of this read may follow, which it already counts.
                self._complete_ns = self.connection.link.complete_ns
                self._watch_round_trip()
            case Loss(stream, from_ns, to_ns, lost, cause):
                self._gaps += 1
                hub.apply(Gap(source, stream, from_ns, to_ns, lost, cause))
                count = "an unknown number of inputs" if lost is None else f"{lost} {stream}"
                seconds = (to_ns - from_ns) / 1e9
                _log.warning("%s has a gap of %.1f s (%s): %s.", source, seconds, cause, count)
            case Identified():
                self._attach(news)
            case Opened():
                self._roster.arrive(source, self._calibration)
            case Dropped(reason):
                self._roster.leave(source, reason, self.connection.link.complete_ns)
            case _:
                pass

    def _attach(self, news: Identified) -> None:
        self._boot, description = news.boot, news.description
        self._calibration = description.stick_calibration
        precision = Precision(stamp_error_us=description.stamp_error_us)
        facts = description.model_dump(mode="json")
        self._hub.note(Attached(now_ns(), self._source, news.boot, precision, facts))
        try:
            with about_board(self._experiment, self._name):
                check_fit(self._experiment, self._name, description)
        except InputError as error:
            self._doses.clear()  # so that nothing is pulsed while the session ends
            self._on_error(error)
            return
        for table in self._experiment.file.all_outputs:
            if table.board == self._name:
                width_us = pulse_width_us(description, table.output, table.width_ms)
                valve = description.valve_calibration(table.output)
                self._doses[table.output, table.width_ms] = width_us, valve and valve.ml

    def _watch_round_trip(self) -> None:
        prober = self.connection.link.prober
        if not self._is_slow and prober.is_ready and prober.round_trip_ns > _SLOW_ROUND_TRIP_NS:
            self._is_slow = True
            _log.warning(
                "%s answers slowly, in %.0f ms, so its presses act late and their error bounds are "
                "wider. A serial adapter may be batching bytes: set its latency timer to 1 ms.",
                self._source,
                prober.round_trip_ns / 1e6,
            )
