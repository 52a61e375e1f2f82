"""Builds one self-contained HTML page. All text that it is given stays text."""

import base64
import io
import logging
import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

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
p { max-width: 48rem; } .lead { font-size: 1.25rem; }
.lacking { border-left: 3px solid #e69f00; padding-left: 0.8rem; }
table { border-collapse: collapse; font-size: 0.9rem; font-variant-numeric: tabular-nums; }
caption { text-align: left; font-weight: 600; padding-bottom: 0.4rem; min-width: 24rem; }
th, td { padding: 0.25rem 0.6rem; border-bottom: 1px solid #dde1e8; text-align: left;
  vertical-align: top; white-space: pre-wrap; overflow-wrap: break-word; }
td span { white-space: nowrap; }
small { display: block; color: #555d6b; max-width: 28rem; }
div { overflow-x: auto; margin: 1.4rem 0; }
img { max-width: 100%; } figure { margin: 1.4rem 0; } figcaption { color: #555d6b; }
@media print {
  body { font-size: 10pt; max-width: none; margin: 0; padding: 0; }
  table { font-size: 8pt; } th, td { padding: 0.15rem 0.3rem; } div { overflow: visible; }
  figure, tr { break-inside: avoid; } h2, caption { break-after: avoid; }
}
"""


class Term(NamedTuple):
    """A table's cell with a name, and below it a line that defines it."""

    label: str
    definition: str


def number(value: float | None, form: str = ".3g") -> str:
    """A dash if it is unknown. Large ones are written out."""
    if value is None or math.isnan(value):
        return "\N{EN DASH}"
    is_large = form.endswith("g") and "e+" in format(value, form) and abs(value) < 1e15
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
    for index, estimate in enumerate(estimates.values()):
        colour = pen(index)["color"]
        ax.plot([estimate.low, estimate.high], [index, index], color=colour)
        ax.plot(estimate.value, index, "o", color=colour)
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
    """A page that grows by one part at each call. `lead` says what was found."""

    def __init__(self, title: str, lead: str) -> None:
        self._title = escape(title)
        self._parts = [f"<h1>{self._title}</h1>", f'<p class="lead">{escape(lead)}</p>']

    def heading(self, text: str) -> None:
        """Begins a section."""
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def paragraph(self, text: str) -> None:
        """Adds a paragraph."""
        self._parts.append(f"<p>{escape(text)}</p>")

    def too_little(self, what: str, needs: str) -> None:
        """Stands in the place of a number or a figure."""
        text = f"Too little data for: {what}. That needs {needs}."
        self._parts.append(f'<p class="lacking">{escape(text)}</p>')

    def table(
        self, caption: str, header: Sequence[str], rows: Iterable[Sequence[Term | str]]
    ) -> None:
        """Adds a table. A header of empty names is left out."""
        head = "".join(f"<th>{escape(name)}</th>" for name in header) if any(header) else ""
        body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
        self._parts.append(
            f"<div><table><caption>{escape(caption)}</caption>"
            f"<thead><tr>{head}</tr></thead>{body}</table></div>"
        )

    def figure(self, figure: "Figure", caption: str, needs: str = "a longer session") -> None:
        """A panel that has nothing to show says what it `needs`, in place of its empty axes."""
        empty = [ax for ax in figure.axes if not _shows_data(ax)]
        if len(empty) == len(figure.axes):
            self.too_little(caption.split(". ")[0].rstrip("."), needs)
            return
        for ax in empty:
            words = textwrap.fill(f"Too little data for this plot. It needs {needs}.", 36)
            ax.clear()
            ax.set_axis_off()
            ax.text(0.5, 0.5, literal(words), ha="center", va="center", color=GREY)
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=150)
        source, text = _data_address("image/png", image.getvalue()), escape(caption)
        self._parts.append(
            f'<figure><img src="{source}" width="{96 * figure.get_figwidth():.0f}" alt="{text}">'
            f"<figcaption>{text}</figcaption></figure>"
        )

    def download(self, name: str, content: bytes) -> None:
        """Adds a link that saves a file, which is embedded in the page."""
        address = _data_address("application/octet-stream", content)
        self._parts.append(
            f'<p><a download="{escape(name)}" href="{address}">{escape(name)}</a></p>'
        )

    def html(self) -> bytes:
        """The whole page."""
        head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        head += f"<title>{self._title}</title><style>{_STYLE}</style>"
        return "\n".join(['<!doctype html><html lang="en">', head, *self._parts]).encode(
            errors="backslashreplace"
        )


def _cell(content: Term | str) -> str:
    """A line may break between a number and its interval, but inside neither."""
    if isinstance(content, Term):
        return f"<td>{escape(content.label)}<small>{escape(content.definition)}</small></td>"
    if _NUMBERS.fullmatch(content):
        parts = re.split(r" (?=\[)", content)
        return f"<td>{' '.join(f'<span>{part}</span>' for part in parts)}</td>"
    return f"<td>{escape(content)}</td>"


def _shows_data(ax: Any) -> bool:
    """A line across the whole panel, such as that of chance, is no data."""
    points = [line.get_xydata() for line in ax.lines if line.get_transform() == ax.transData]
    points += (np.ma.filled(marks.get_offsets(), np.nan) for marks in ax.collections)
    pixels = (np.ma.filled(image.get_array().astype(float), np.nan) for image in ax.images)
    has_points = any(np.isfinite(xy).all(axis=1).any() for xy in points)
    return has_points or bool(ax.patches) or any(np.isfinite(values).any() for values in pixels)


def _data_address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
