"""Fixtures for the real parts, and for processes that are ended when a test does."""

import os
import signal

import pytest
from hypothesis import settings

from tests.support import parts
from tests.support.commands import Commands
from tests.support.processes import Lab

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Started in the background by a shell, the tests would hand on an ignored Ctrl-C to every command.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    for item in items:
        if {"lab", "browser", "micropython"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def own_virtual_boards_and_ledger(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setitem(os.environ, "XDG_CACHE_HOME", str(home / "cache"))
    monkeypatch.setitem(os.environ, "MPLCONFIGDIR", str(home.parent / "matplotlib"))
    monkeypatch.setitem(os.environ, "LOOPRIG_DATA", str(home / "data"))


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path) as lab:
        yield lab


@pytest.fixture
def micropython():
    return parts.micropython()


@pytest.fixture
def browser(request):
    """Chromium, unless TEST_BROWSER is `firefox` or `webkit`."""
    if name := os.environ.get("TEST_BROWSER"):
        from tests.support.webdriver.browser import Browser

        if mark := request.node.get_closest_marker("chromium_only"):
            pytest.skip(f"only in Chromium can a test {mark.args[0]}")
        with Browser(name) as launched:
            yield launched
        return

    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=parts.chromium()) as launched,
    ):
        yield launched


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Commands(monkeypatch, capsys)
