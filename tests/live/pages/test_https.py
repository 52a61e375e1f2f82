"""Phones on a network: with the lab's certificate, behind its proxy, and over plain HTTP.

Chromium is told that the rig's name means loopback, and takes it for another computer's.
"""

import json
import ssl
import subprocess

import pytest
from playwright.sync_api import sync_playwright

from looprig.system.network import free_port
from tests.support import parts
from tests.support.experiments import game, phones
from tests.support.pages import open_page, recorded, shows
from tests.support.processes import eventually
from tests.support.relay import Relay

GAME = game(phones("Ann"), 3, batches=99, step_px=1.0)
PHONE = {"has_touch": True, "ignore_https_errors": True, "permissions": ["screen-wake-lock"]}


@pytest.fixture
def browser():
    arguments = ["--host-resolver-rules=MAP rig.test 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=parts.chromium(), args=arguments)


def make_certificate(folder, name="rig", password=("-nodes",)):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=rig.test"
    files = "-keyout", f"{name}.key", "-out", f"{name}.pem"
    subprocess.run(["openssl", *request.split(), *files, *password], cwd=folder, check=True)


def played_on_a_phone(lab, browser, session):
    """Gives the phone's address, and how it keeps its display on."""
    console = open_page(browser, session.console_url, ignore_https_errors=True)
    heard = []
    phone = browser.new_page(**PHONE)
    phone.on("websocket", lambda socket: socket.on("framesent", lambda it: heard.append(it)))
    phone.goto(console.get_attribute("#phones a", "href"))
    shows(console, "Running.")
    eventually(lambda: phone.tap("main div") or 0 in set(recorded(lab).presses.seat))
    shows(console, "kept awake")
    phone.evaluate("0")
    return phone.url, json.loads([it for it in heard if '"echo"' in it][-1])["awake_by"]


def test_phone_plays_over_https_and_holds_the_wake_lock(lab, browser):
    make_certificate(lab.folder)
    url = f"https://rig.test:{(port := free_port())}/"
    options = "--certificate", "rig.pem", "--key", "rig.key", "--public-url", url
    session = lab.session(GAME, "--headless", "--web-port", port, *options)
    address, awake_by = played_on_a_phone(lab, browser, session)
    assert (address.partition("#")[0], awake_by) == (url + "phone", "lock")


def test_phone_plays_through_a_proxy_under_a_path_and_nobody_gets_in_without_a_token(lab, browser):
    make_certificate(lab.folder)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(lab.folder / "rig.pem", lab.folder / "rig.key")
    proxy = Relay(lab, tls, b"/booth")
    proxy.to_port, url = free_port(), f"https://rig.test:{proxy.port}/booth"
    session = lab.session(GAME, "--headless", "--web-port", proxy.to_port, "--public-url", url)
    address, awake_by = played_on_a_phone(lab, browser, session)
    assert (address.partition("#")[0], awake_by) == (url + "/phone", "lock")
    shows(open_page(browser, url + "/", ignore_https_errors=True), "from an earlier session")


def test_phone_over_plain_http_plays_a_video_to_stay_awake(lab, browser):
    url = f"http://rig.test:{(port := free_port())}/"
    session = lab.session(GAME, "--headless", "--web-port", port, "--public-url", url)
    assert played_on_a_phone(lab, browser, session)[1] == "video"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--certificate none.pem", "--certificate none.pem: there is no such file"),
        ("--certificate rig.pem", "name that with --key"),
        ("--certificate rig.pem --key locked.key", "must have no password"),
        ("--key rig.key", "name that with --certificate"),
        ("--public-url rig.test", "write it like https://"),
        ("--certificate rig.pem --key rig.key --public-url http://rig.test", "like https://"),
    ],
)
def test_wrong_option_is_refused_before_a_file_is_made(cli, tmp_path, options, message):
    make_certificate(tmp_path)
    make_certificate(tmp_path, "locked", ("-passout", "pass:secret"))
    (tmp_path / "e.toml").write_text(GAME)
    assert message in cli.refusal("run", "e.toml", "--out", "s.mcap", *options.split())
    assert not (tmp_path / "s.mcap").exists()
