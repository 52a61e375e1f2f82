"""Each page is a browser of its own on a display of its own, so that each has the focus."""

import os
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace

from selenium import webdriver
from selenium.common import JavascriptException, NoSuchFrameException

from tests.support import parts
from tests.support.processes import eventually
from tests.support.speaker import null_speaker
from tests.support.webdriver.locator import Locator
from tests.support.x_display import x_display

_IN_PAGE = Path(__file__).with_name("in_page.js").read_text()
_EVALUATE = """
const [argument, done] = arguments;
const value = (SOURCE);
Promise.resolve(typeof value === "function" ? value(argument) : value).then((result) =>
  done([JSON.parse(JSON.stringify(result ?? null)), noted.splice(0)]),
);
"""
_KEYS = {
    "Space": " ",
    "Enter": webdriver.Keys.RETURN,
    "End": webdriver.Keys.END,
    "ArrowLeft": webdriver.Keys.ARROW_LEFT,
    "ArrowDown": webdriver.Keys.ARROW_DOWN,
}
_ACTIONS = ("click", "dblclick", "tap", "fill", "press")
_READINGS = ("inner_text", "input_value", "get_attribute")


def _firefox(environment):
    program = parts.find(["geckodriver"], "install geckodriver, from Mozilla or conda-forge")
    options = webdriver.FirefoxOptions()
    options.binary_location = parts.find(["firefox-esr", "firefox"], "install firefox-esr")
    return webdriver.Firefox(options, webdriver.FirefoxService(program, env=environment))


def _webkit(environment):
    program = parts.find(["WebKitWebDriver"], "install the package webkit2gtk-driver")
    return webdriver.WebKitGTK(service=webdriver.WebKitGTKService(program, env=environment))


class Browser(ExitStack):
    def __init__(self, name):
        super().__init__()
        self._start = {"firefox": _firefox, "webkit": _webkit}[name]
        self._environment = os.environ | self.enter_context(null_speaker())

    def new_page(self, viewport=None, screen=None, has_touch=False):
        display = self.enter_context(x_display(**screen or {"width": 1600, "height": 1200}))
        page = Page(self._start(self._environment | display))
        self.callback(page.close)
        page.set_viewport(**viewport or {"width": 1280, "height": 720})
        return page


class Page:
    def __init__(self, driver):
        self._driver, self._is_closed = driver, False
        self._handlers = defaultdict(list)
        self._all = Locator(self, [])
        self.locator, self.get_by_text = self._all.locator, self._all.get_by_text
        self.get_by_role = self._all.get_by_role
        self.keyboard = SimpleNamespace(
            press=lambda key: self.actions().send_keys(_KEYS.get(key, key)).perform(),
            down=lambda key: self.actions().key_down(_KEYS.get(key, key)).perform(),
        )

    def __getattr__(self, name):
        """`page.click(selector)` is `page.locator(selector).click()`, and so on."""
        if name not in (*_ACTIONS, *_READINGS):
            raise AttributeError(name)
        return lambda css, *rest, **options: getattr(self.locator(css), name)(*rest, **options)

    @property
    def url(self):
        return self._driver.current_url

    def title(self):
        return self._driver.title

    def on(self, event, handler):
        if event == "websocket":
            handler(self)  # which then asks for "framereceived"
        else:
            self._handlers[event].append(handler)

    def set_viewport(self, width, height):
        """A browser may have a least width, and then stays wider."""
        outer = self._driver.get_window_size()
        inner_width, inner_height = self.evaluate("[innerWidth, innerHeight]")
        self._driver.set_window_size(
            width + outer["width"] - inner_width, height + outer["height"] - inner_height
        )

    def goto(self, url):
        self._driver.get(url)
        self.evaluate("0")

    def reload(self):
        self.evaluate("0")
        self._driver.refresh()
        self.evaluate("0")

    def close(self):
        if not self._is_closed:
            self._is_closed = True
            self._driver.quit()

    def actions(self):
        return webdriver.ActionChains(self._driver, duration=0)

    def evaluate(self, source, argument=None):
        """Also hands the page's errors, questions and messages to those who listen."""
        result, noted = eventually(lambda: self._try_to_evaluate(source, argument))
        for event, value in noted:
            question = SimpleNamespace(message=value, accept=lambda: None)
            for handler in self._handlers[event]:
                handler(question if event == "dialog" else value)
        return result

    def wait_for_function(self, source):
        eventually(lambda: self.evaluate(source))

    def wait_for_timeout(self, duration_ms):
        time.sleep(duration_ms / 1000)

    def bring_to_front(self):
        """It is alone on its display."""

    def screenshot(self, path):
        self._driver.save_screenshot(path)

    def _try_to_evaluate(self, source, argument):
        """None if the page has reloaded itself meanwhile."""
        script = _IN_PAGE + _EVALUATE.replace("SOURCE", source)
        try:
            with suppress(NoSuchFrameException):
                return self._driver.execute_async_script(script, argument)
        except JavascriptException as error:
            if "unload" not in str(error):
                raise
        return None
