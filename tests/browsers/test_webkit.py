"""A session with its console, its screen, a booth and a phone in WebKitGTK, by WebDriver."""

import os

import pytest

from tests.support import parts
from tests.support.experiments import KEY_SEAT, game
from tests.support.pages import close, command, picture, recorded
from tests.support.processes import eventually

QUESTION = '[[after]]\ntext = "How was it?"\noptions = ["Good", "Bad"]\n'


@pytest.fixture
def open_window(lab):
    """Each on a display of its own, so that it has the focus."""
    from selenium import webdriver

    program = parts.find(["WebKitWebDriver"], "install the package webkit2gtk-driver")

    def opened(url):
        options = "-screen", 0, "1280x900x24", "-nolisten", "tcp"
        xvfb = lab.spawn(parts.xvfb(), "-displayfd", 1, *options)
        env = os.environ | {"DISPLAY": f":{eventually(lambda: xvfb.out)[0].strip()}"}
        service = webdriver.WebKitGTKService(str(program), env=env)
        window = lab.enter_context(webdriver.WebKitGTK(service=service))
        window.get(url)
        return window

    return opened


def first(window, path):
    return eventually(
        lambda: [it for it in window.find_elements("xpath", path) if it.is_displayed()]
    )[0]


def test_key_and_tap_count_and_a_question_is_answered(lab, open_window):
    more = f"[session]\nlobby = true\n{QUESTION}"
    session = lab.session(
        game(KEY_SEAT + "display = true\n[[seats]]\nphone = true\n", more=more, step_px=0.1)
    )
    console, screen = open_window(session.console_url), open_window(session.url)
    booth, phone = (
        open_window(first(console, f"(//*[@id='phones']//a)[{number}]").get_attribute("href"))
        for number in (1, 2)
    )

    def press_both():
        first(screen, "//body").send_keys(" ")
        first(phone, "//main//div").click()

    press_both()
    eventually(lambda: "2 of 2 people are ready" in console.page_source)
    first(console, "//*[@id='start']").click()
    picture(session, lambda it: it["can_skip"])
    for _ in range(5):
        press_both()
    eventually(lambda: recorded(lab).presses.query("seat < 2").seat.tolist().count(1) == 5)
    assert not command(session, "end")
    for window in (booth, phone):
        first(window, "//button[contains(., 'Good')]").click()
    assert close(session) == 0

    data = recorded(lab)
    assert data.presses.query("seat < 2").seat.value_counts().to_dict() == {0: 5, 1: 5}
    assert data.questionnaire_answers.answer.tolist() == ["Good", "Good"]
    assert len(data.frames) > 0
