"""What a reader sees of a report."""

import html
import re
from pathlib import Path


def words_of(path):
    """Its text, with a bar between the cells of a table, and without the definitions."""
    page = re.sub(r"<style>.*?</style>|<small>.*?</small>", "", Path(path).read_text(), flags=re.S)
    return html.unescape(re.sub(r"<[^>]*>", "", page.replace("</td><td>", " | ")))
