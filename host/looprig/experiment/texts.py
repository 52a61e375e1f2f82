"""Checks an experiment's language and the texts that it replaces."""

import ast
import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches

from looprig.experiment.own.own_sources import syntax_of
from looprig.experiment.paradigm import Paradigm
from looprig.experiment.schema.file import ExperimentFile
from looprig.experiment.validation import PlaceError
from looprig.languages.catalogues import (
    ENGLISH,
    catalogue,
    known_texts,
    supplied_languages,
    without_region,
)
from looprig.languages.words import Words, placeholders

_LANGUAGE = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}")


def words_of(file: ExperimentFile) -> Words:
    """The file's own texts go before those of its language's catalogue."""
    return Words(catalogue(file.language) | file.texts)


def untranslated(file: ExperimentFile) -> list[str]:
    """Those of looprig's texts that would stay English, though the session is not."""
    if without_region(file.language) == ENGLISH:
        return []
    translations = words_of(file).translations
    return [text for text in known_texts(file.task) if text not in translations]


def texts_of(paradigm: Paradigm, task_name: str | None = None) -> list[str]:
    """All that can be replaced, as far as the task's code shows. A task's own come first."""
    task = paradigm.task
    own = [task.instructions, *(button.replace("_", " ") for button in task.buttons)]
    return list(
        filter(None, dict.fromkeys([*own, *asked_for(paradigm.sources), *known_texts(task_name)]))
    )


def asked_for(sources: Mapping[str, str]) -> Iterator[str]:
    """The texts that this code hands to a function called `text`."""
    for source in sources.values():
        for node in ast.walk(syntax_of(source)):
            match node:
                case ast.Call(ast.Name("text") | ast.Attribute(attr="text"), [first, *_]):
                    yield from _alternatives(first)
                case _:
                    pass


def check_texts(file: ExperimentFile, paradigm: Paradigm) -> None:
    """A user's own task may put any text together, so only a near miss is known to be wrong."""
    is_supplied = without_region(file.language) == ENGLISH or catalogue(file.language)
    if not (_LANGUAGE.fullmatch(file.language) and (is_supplied or file.texts)):
        supplied = ", ".join([ENGLISH, *supplied_languages()])
        cure = "for another, give its code, such as ar, and the [texts] that `looprig texts` prints"
        raise PlaceError("language", f"is {file.language!r}, and there are {supplied}; {cure}")
    known = texts_of(paradigm) if file.texts else []
    for english, text in file.texts.items():
        if unknown := placeholders(text) - placeholders(english):
            raise PlaceError("texts", f"{english!r} has no {{{min(unknown)}}} to put into {text!r}")
        if english in known:
            continue
        if close := get_close_matches(
            english, known, n=1, cutoff=0.95 if paradigm.sources else 0.6
        ):
            raise PlaceError("texts", f"nothing says {english!r}; did you mean {close[0]!r}?")
        if not paradigm.sources:
            raise PlaceError("texts", f"nothing says {english!r}; `looprig texts` lists all")


def _alternatives(node: ast.expr) -> Iterator[str]:
    if isinstance(node, ast.IfExp):
        yield from (*_alternatives(node.body), *_alternatives(node.orelse))
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
