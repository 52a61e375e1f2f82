"""A board's levels, stick and health, as a view that a terminal keeps up to date."""

from collections import Counter, deque
from struct import iter_unpack

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from looprig.boards.link.traces import Trace, Traces
from looprig.system.clock import now_ns
from looprig.wire.link import Link, Phase
from looprig.wire.news import ChannelBlock, InputEdge, Loss, Muted, News, SampleBlock

_PAD_COLUMNS, _PAD_ROWS = 15, 9
_RECENT = 6
_BARS, _PLOTTED = "▁▂▃▄▅▆▇█", 50  # points, which are five seconds


class Dashboard:
    """What `device monitor` shows."""

    def __init__(self) -> None:
        self._presses: Counter[str] = Counter()
        self._levels: dict[str, int] = {}
        self._counts = (32768, 32768)
        self._gaps, self._traces = 0, Traces()
        self._recent: deque[Text] = deque(maxlen=_RECENT)

    def take(self, news: News) -> None:
        """Takes in what the board has reported."""
        if isinstance(news, InputEdge | ChannelBlock):
            self._traces.take(news)
        match news:
            case InputEdge(input, value, device_us, _, error_ns):
                self._presses[input] += value
                self._levels[input] = value
                what = f"{input} {'down' if value else 'up'}"
                self._recent.append(
                    Text(f"{device_us / 1e6:14.6f} s ± {error_ns / 1000:.0f} µs  {what}")
                )
            case SampleBlock():
                self._counts = news.x[-1], news.y[-1]
            case Loss(stream, _, _, lost, cause):
                self._gaps += 1
                count = "an unknown number" if lost is None else lost
                line = f"gap in {stream} ({cause}): {count} lost"
                self._recent.append(Text(line, style="bold yellow"))
            case Muted(input):
                self._recent.append(Text(f"{input} floods, and is muted", style="bold yellow"))
            case _:
                pass

    def render(self, port: str, link: Link) -> RenderableType:
        """The view as it is now."""
        board = link.description
        assert board
        title = f"{port}   {board.id}   {board.firmware}   {board.profile or ''}"
        panels = [self._inputs(link), self._health(link)]
        if board.stick_hz:
            panels.insert(1, self._stick(link))
        row = Table.grid()
        row.add_row(*panels)
        plots = self._plots(link)
        count = max(2, _RECENT - plots.row_count - 2) if plots.rows else _RECENT  # for 24 lines
        recent = Group(*list(self._recent)[-count:])
        parts: list[RenderableType] = [Text(title, style="bold"), row]
        parts += [Panel(plots, title="The last 5 s", title_align="left")] if plots.rows else []
        parts.append(Panel(recent, title="Latest", title_align="left", height=count + 2))
        return Group(*parts, Text("Ctrl-C ends.", "dim"))

    def _plots(self, link: Link) -> Table:
        """Of the channels, and of the inputs that are no buttons."""
        assert link.description
        names = [name for name in link.description.inputs if not name.startswith("button")]
        table = Table.grid(padding=(0, 1))
        for name in (*names, *(channel.name for channel in link.description.all_channels)):
            trace = self._traces.of(name, now_ns())
            value = "" if trace.unit is None else f"{trace.latest:.4g} {trace.unit}"
            table.add_row(Text(name), Text(_bars(trace), style="cyan"), Text(value))
        return table

    def _inputs(self, link: Link) -> Panel:
        assert link.description
        assert link.heartbeat
        table = Table(
            "", "input", "presses", "bounces", box=None, padding=(0, 1, 0, 0), pad_edge=False
        )
        bounces = link.heartbeat.bounces
        counts = [count for (count,) in iter_unpack("<H", bounces[: len(bounces) // 2 * 2])]
        for index, (name, count) in enumerate(zip(link.description.inputs, counts, strict=False)):
            is_down = self._levels.get(name, link.heartbeat.levels >> index & 1)
            lamp = Text("●", style="bold cyan") if is_down else Text("○", style="dim")
            table.add_row(lamp, Text(name), str(self._presses[name]), str(count))
        return Panel(table, title="Inputs", title_align="left")

    def _stick(self, link: Link) -> Panel:
        assert link.description
        ((x, y),) = link.description.stick_calibration.deflections(*zip(self._counts))
        at = round((1 - y) / 2 * (_PAD_ROWS - 1)), round((1 + x) / 2 * (_PAD_COLUMNS - 1))
        marks = {(_PAD_ROWS // 2, _PAD_COLUMNS // 2): "+", at: "●"}
        rows = [
            "".join(marks.get((row, column), " ") for column in range(_PAD_COLUMNS))
            for row in range(_PAD_ROWS)
        ]
        rows += [f"x {x:+.2f}  {self._counts[0]:5}", f"y {y:+.2f}  {self._counts[1]:5}"]
        return Panel(Text("\n".join(rows)), title="Stick", title_align="left")

    def _health(self, link: Link) -> Panel:
        assert link.description
        assert link.heartbeat
        table = Table.grid(padding=(0, 1))
        is_open = link.phase is Phase.OPEN
        table.add_row("link", Text("open") if is_open else Text("LOST", style="bold red"))
        if is_open:
            table.add_row("round trip", f"{link.prober.round_trip_ns / 1e6:.2f} ms")
            table.add_row("drift", f"{link.prober.clock.drift_ppm:+.0f} ppm")
        table.add_row("stamps by", Text(link.description.capture))
        table.add_row("within", f"{link.description.stamp_error_us} µs")
        table.add_row("errors in", str(link.bad_frames))
        table.add_row("errors out", str(link.heartbeat.bad_frames))
        table.add_row("gaps", str(self._gaps))
        return Panel(table, title="Link", title_align="left")


def _bars(trace: Trace) -> str:
    highs = trace.highs[-_PLOTTED:]
    least, most = (0, 1) if trace.unit is None else (min(highs), max(highs))
    steps = (round((high - least) / (most - least or 1) * (len(_BARS) - 1)) for high in highs)
    return "".join(_BARS[step] for step in steps)
