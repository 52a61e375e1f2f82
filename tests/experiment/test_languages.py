"""Catalogues, and the texts that an experiment replaces."""

import tomllib
from pathlib import Path

import pytest

import looprig
from looprig.experiment.paradigm import find_paradigm, installed_tasks
from looprig.experiment.texts import asked_for
from looprig.languages.catalogues import catalogue, supplied_languages
from looprig.languages.words import Words, placeholders
from tests.support.experiments import KEY_SEAT, experiment, game
from tests.support.rehearsal import Rehearsal


@pytest.mark.parametrize("language", supplied_languages())
def test_catalogue_has_each_text_that_the_code_shows_and_no_other(language):
    files = Path(looprig.__file__).parent.rglob("*.py")
    shown = [
        path
        for path in files
        if path.stem in ("notices", "forms", "controllers", "page_words", "view", "rules")
    ]
    texts = set(asked_for({path: path.read_text(encoding="utf-8") for path in shown}))
    for task in (find_paradigm(name).task for name in installed_tasks()):
        texts |= {task.instructions, *(button.replace("_", " ") for button in task.buttons)}
    assert set(catalogue(language)) == texts - {""}
    for english, translation in catalogue(language).items():
        assert (bool(translation), placeholders(translation)) == (True, placeholders(english))


def test_published_task_speaks_chinese_but_for_a_replaced_text():
    text = 'language = "zh-CN"\ntexts = { "New directions" = "{!}" }\n' + game(KEY_SEAT)
    session = Rehearsal(experiment(text)).arrive()
    assert "欢迎" in session.words
    assert "第 1 组，共 2 组 {!}" in session.give("start").words  # noqa: RUF001


def test_value_stays_text():
    assert Words().text("{a} {b} {c}", a="{b}", b=r"\1") == r"{b} \1 {c}"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('language = "German"', "there are en, de, zh"),
        ('language = "fr"', "looprig texts"),
        ('texts = { "Wellcome" = "Hi" }', "did you mean 'Welcome'"),
        ('texts = { "Seat {seat}" = "Platz {Platz}" }', "has no {Platz}"),
    ],
)
def test_wrong_language_or_text_is_refused(cli, lines, message):
    Path("e.toml").write_text(f"{lines}\n{game()}")
    assert message in cli.refusal("check", "e.toml")


def test_printed_texts_can_be_put_into_the_file(cli):
    Path("e.toml").write_text('language = "de"\n' + game())
    printed = cli("texts", "e.toml").out
    texts = tomllib.loads(printed)["texts"]
    assert (texts["New directions"], "Caught" in texts) == ("Neue Richtungen", False)
    Path("e.toml").write_text(f'language = "gsw"\n{game()}\n{printed}', encoding="utf-8")
    assert cli("check", "e.toml").err == ""
    Path("e.toml").write_text('language = "fr"\ntexts.Welcome = "Bienvenue"\n' + game())
    assert f"stay in English: {len(texts) - 1}" in cli("check", "e.toml").err
