"""The console in a real browser, and bare sockets to a session."""

import asyncio
import json
import os
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import aiohttp
import pytest
from playwright import sync_api

import looprig
from tests.support.processes import PATIENCE_S, eventually
from tests.support.webdriver.locator import Expectation, Locator

sync_api.expect.set_options(timeout=1000 * PATIENCE_S)


def open_page(browser, url, heard=None, **options):
    """`heard` gets all that the host sends to it."""
    page = browser.new_page(**options)
    page.on("pageerror", lambda error: pytest.fail(str(error)))
    page.on("dialog", lambda dialog: dialog.accept())
    if heard is not None:
        page.on("websocket", lambda socket: socket.on("framereceived", lambda it: heard.append(it)))
    page.goto(url)
    return page


def expect(locator):
    return Expectation(locator) if isinstance(locator, Locator) else sync_api.expect(locator)


def open_console(browser, session):
    return open_page(browser, session.console_url, viewport={"width": 1400, "height": 1000})


def open_phone(browser, console, heard=None, number=0):
    url = console.locator("#phones a").nth(number).get_attribute("href")
    return open_page(browser, url, heard, viewport={"width": 320, "height": 568}, has_touch=True)


def shows(console, text):
    console.get_by_text(text).first.wait_for()


def sees(page, heard, text):
    """Until the newest scene that the page was sent has this text."""

    def is_shown():
        page.evaluate("0")  # which lets Playwright hand over what it has heard
        return any(text in scene for scene in [it for it in heard if '"scene"' in it][-1:])

    eventually(is_shown)


def go_on(console, button):
    """Clicks until it is no longer taken for a double click."""
    before = console.inner_text("#status")

    def has_gone_on():
        console.evaluate(f"document.querySelector('{button}').click()")
        return console.inner_text("#status") != before or console.wait_for_timeout(300)

    eventually(has_gone_on)


def let_it_be_seen(page):
    """What a page has drawn is on its display only some frames later. A test is quicker."""
    page.evaluate(
        "async () => { for (const _ of Array(6)) await new Promise(requestAnimationFrame) }"
    )


def photograph(page, name):
    """With SCREENSHOTS set to a folder, the tests leave pictures there to be looked at."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


def talk(url, messages=(), until=lambda message: True, token=None, headers=None):
    """Sends messages on a page's socket. Returns what `until` takes, or the closing code."""

    async def converse():
        parts = urlsplit(url)
        query = {"token": parts.fragment if token is None else token}
        address = f"ws://{parts.netloc}/socket"
        async with (
            aiohttp.ClientSession() as client,
            client.ws_connect(address, params=query, headers=headers) as socket,
        ):
            try:
                for message in messages:
                    await socket.send_str(json.dumps(message))
            except ConnectionError:
                pass
            async for message in socket:
                if message.type is aiohttp.WSMsgType.TEXT and until(message.json()):
                    return message.json()
            return socket.close_code

    with ThreadPoolExecutor(1) as thread:  # Playwright has a loop running in this one
        return thread.submit(asyncio.run, asyncio.wait_for(converse(), PATIENCE_S)).result()


def command(session, name, **fields):
    """Gives the reason if it is refused."""
    request = {"command": name, **fields}
    return talk(session.console_url, [request], lambda it: it["type"] == "reply").get("refusal")


def close(session):
    picture(session, lambda it: it["phase"] == "review")
    eventually(lambda: not command(session, "close"))
    return session.finish()


def recorded(lab, name="s.mcap"):
    return looprig.load(lab.folder / name)


def picture(session, condition=lambda picture: True):
    return talk(session.console_url, until=lambda it: it["type"] == "picture" and condition(it))
