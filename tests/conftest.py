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
def browser(request, monkeypatch):
    from playwright.sync_api import Locator, Page, sync_playwright

    with sync_playwright() as playwright:
        if os.environ.get("TEST_BROWSER") == "firefox":
            if mark := request.node.get_closest_marker("chromium_only"):
                pytest.skip(f"in Firefox, Playwright cannot {mark.args[0]}")
            for kind in (Page, Locator):  # its taps do nothing there
                monkeypatch.setattr(kind, "tap", kind.click)
            program = parts.find(["firefox-esr", "firefox"], "install the package firefox-esr")
            launched = playwright.firefox.launch(channel="moz-firefox", executable_path=program)
        else:
            launched = playwright.chromium.launch(executable_path=parts.chromium())
        with launched:
            yield launched


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Commands(monkeypatch, capsys)
