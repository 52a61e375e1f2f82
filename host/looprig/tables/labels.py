"""Tells when two labels that differ could still be meant for the same person."""

import re
import unicodedata

_SEPARATOR = re.compile(r"(?<=[^\W\d])[\s_.-]+(?=\w)|(?<=\d)[\s_.-]+(?=[^\W\d])|\.+$")
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")
_WHOLE_DECIMAL = re.compile(r"(\d+)[.,]0+")


def likeness(label: str) -> str:
    """The same for labels that typing or a spreadsheet turns into each other.

    Such are P01, p1 and P-01; or 007, 7 and 7.0. A sign, and what separates two digits, count.
    """
    text = unicodedata.normalize("NFKC", label).casefold().strip()
    if number := _WHOLE_DECIMAL.fullmatch(text):
        text = number[1]
    return _LEADING_ZEROS.sub("", _SEPARATOR.sub("", text)) or text
