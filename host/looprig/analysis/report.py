"""Builds one self-contained HTML page. All text that it is given stays text."""

import base64
import io
import logging
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from looprig.analysis.intervals import Estimate

if TYPE_CHECKING:  # matplotlib takes half a second to import, and most commands draw nothing
    from matplotlib.figure import Figure

logging.getLogger("matplotlib").setLevel(logging.ERROR)  # its cache of fonts is not our business

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, GREY = (
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#666666",
)  # fmt: skip
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, "#56b4e9", "#000000", GREY)

_NUMBERS = re.compile(r"[-+\d∞\N{EN DASH}][-+\d.e∞, \[\]%]*")
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b1f27; max-width: 64rem; margin: 2rem auto;
  padding: 0 1rem; }
h1 { margin-bottom: 0; } h2 { margin-top: 2.2rem; }
.lead { font-size: 1.25rem; }
table { border-collapse: collapse; font-size: 0.9rem; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.6rem; border-bottom: 1px solid #dde1e8; text-align: left;
  white-space: pre-wrap; }
td.number { white-space: nowrap; }
div { overflow-x: auto; margin: 1rem 0; }
img { max-width: 100%; } figure { margin: 1rem 0; } figcaption { color: #555d6b; }
"""


def number(value: float | None, form: str = ".3g") -> str:
    """A dash if it is unknown. Large ones are written out."""
    if value is None or math.isnan(value):
        return "\N{EN DASH}"
    is_large = form == ".3g" and abs(value) >= 999.5
    return format(value, ".0f" if is_large else form).replace("inf", "∞")


def pen(index: int) -> dict[str, Any]:
    """The colour and dashes of the n-th line of a plot."""
    dashes = ("-", "--", ":", "-.")[(index + index // len(COLOURS)) % 4]
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": dashes}


def panels(
    count: int, columns: int = 3, height: float = 2.6, width: float = 3.5
) -> tuple["Figure", list[Any]]:
    """Sizes are those of one panel, in inches."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    rows = -(-count // columns)
    with rc_context({"axes.spines.top": False, "axes.spines.right": False, "font.size": 9}):
        figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
        return figure, [figure.add_subplot(rows, columns, n + 1) for n in range(count)]


def dots(ax: Any, estimates: Mapping[str, Estimate], label: str) -> None:
    """A row for each estimate, with its interval."""
    for index, it in enumerate(estimates.values()):
        colour = pen(index)["color"]
        ax.plot([it.low, it.high], [index, index], color=colour)
        ax.plot(it.value, index, "o", color=colour)
    ax.set_yticks(range(len(estimates)), [literal(name) for name in estimates])
    ax.set(xlabel=label, ylim=(len(estimates) - 0.5, -0.5))
    ax.locator_params("x", nbins=5)


def legend(figure: "Figure", names: Sequence[str]) -> None:
    """Names the pens, if there are several."""
    from matplotlib.lines import Line2D

    if len(names) > 1:
        lines = [Line2D([], [], **pen(index)) for index in range(len(names))]
        labels = [literal(name) for name in names]
        figure.legend(lines, labels, loc="outside upper center", ncols=6, frameon=False, fontsize=9)


def literal(text: str) -> str:
    """Keeps matplotlib from reading a user's text as mathematics."""
    return text.replace("$", r"\$")


class Report:
    def __init__(self, title: str, lead: str) -> None:
        self._title = escape(title)
        self._parts = [f"<h1>{self._title}</h1>", f'<p class="lead">{escape(lead)}</p>']

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        def cell(text: str) -> str:
            kind = ' class="number"' if _NUMBERS.fullmatch(text) else ""
            return f"<td{kind}>{escape(text)}</td>"

        lines = ["".join(f"<th>{escape(name)}</th>" for name in header)]
        lines += ["".join(map(cell, row)) for row in rows]
        self._parts.append(f"<div><table><tr>{'</tr><tr>'.join(lines)}</tr></table></div>")

    def figure(self, figure: "Figure", caption: str) -> None:
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=150)
        source, text = _data_address("image/png", image.getvalue()), escape(caption)
        self._parts.append(
            f'<figure><img src="{source}" width="{96 * figure.get_figwidth():.0f}" alt="{text}">'
            f"<figcaption>{text}</figcaption></figure>"
        )

    def download(self, name: str, content: bytes) -> None:
        address = _data_address("application/octet-stream", content)
        self._parts.append(
            f'<p><a download="{escape(name)}" href="{address}">{escape(name)}</a></p>'
        )

    def html(self) -> bytes:
        head = f'<meta charset="utf-8"><title>{self._title}</title><style>{_STYLE}</style>'
        return "\n".join(['<!doctype html><html lang="en">', head, *self._parts]).encode(
            errors="backslashreplace"
        )


def _data_address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
