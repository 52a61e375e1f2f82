"""Aligns another recorder with a recorded session."""

from numpy.typing import ArrayLike

from looprig.analysis.alignment import Alignment, align_pulses
from looprig.errors import InputError, choices
from looprig.record.tables.session import Session


def align(session: Session, pulses_s: ArrayLike, output: str | None = None) -> Alignment:
    """Maps a recorder's clock to the session's. `pulses_s` are its times of our sync pulses.

    Some may be missing. With several sync lines, name the `output` as BOARD.NAME. Raises
    InputError if they are not this session's pulses. The clock is that of these very tables, which
    for a resumed file begins anew.
    """
    outputs = session.tables["outputs"]
    sent = outputs[(outputs["event"] == "sync") & (outputs["outcome"] == "fired")]
    if sent.empty:
        raise InputError("the session has sent no sync pulses; those need every_s in [[outputs]]")
    lines = sent["source"].str.removeprefix("board:") + "." + sent["output"]
    if output is None and lines.nunique() > 1:
        raise InputError(f"say which output the recorder was on: {', '.join(lines.unique())}")
    if output is not None and output not in set(lines):
        raise InputError(f"{output!r} has sent no sync pulses; {choices(output, set(lines))}")
    return align_pulses(sent["time_s"][lines == (output or lines.iloc[0])], pulses_s)
