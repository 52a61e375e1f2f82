"""Keeps a spreadsheet from taking text for a formula, in a way that can be undone."""

import re

# Text that only looks guarded is guarded too, so that taking one apostrophe off is always right.
_LIKE_A_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?", re.ASCII)


def guarded(text: str) -> str:
    """The text, with an apostrophe before it if a spreadsheet would take it for a formula."""
    is_at_risk = _LIKE_A_FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text)
    return "'" + text if is_at_risk else text


def unguarded(cell: str) -> str:
    """Undoes `guarded`."""
    return cell[1:] if cell.startswith("'") and _LIKE_A_FORMULA.match(cell) else cell
