"""Finds a page's elements anew at each use, acts on them, and waits for what they should show."""

from contextlib import suppress

from tests.support.processes import eventually

_SET_VALUE = """(element, value) => {
  element.focus();
  const option = [...(element.options ?? [])].find((it) => [it.value, it.label].includes(value));
  element.value = option?.value ?? value;
  for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
}"""


class Locator:
    def __init__(self, page, steps):
        self.page, self.steps = page, steps

    def locator(self, selector, has=None):
        if selector.startswith("text="):
            return self.get_by_text(selector.removeprefix("text="))
        return self._then(css=selector, has=has and has.steps)

    def get_by_text(self, text, exact=False):
        return self._then(text=text, exact=exact)

    def get_by_role(self, role, name=None, exact=False):
        return self._then(role=role, name=name, exact=exact)

    def nth(self, number):
        return self._then(nth=number)

    @property
    def first(self):
        return self.nth(0)

    def count(self):
        return len(self.all_text_contents())

    def all_text_contents(self):
        return self.page.evaluate("(steps) => find(steps).map((it) => it.textContent)", self.steps)

    def is_visible(self):
        return self.page.evaluate("(steps) => find(steps).some(isVisible)", self.steps)

    def wait_for(self, state="visible"):
        eventually({"visible": self.is_visible, "detached": lambda: not self.count()}[state])

    def evaluate(self, function, argument=None):
        script = f"([steps, it]) => find(steps).slice(0, 1).map((e) => ({function})(e, it) ?? null)"
        return eventually(lambda: self.page.evaluate(script, [self.steps, argument]))[0]

    def get_attribute(self, name):
        return self.evaluate("(element, name) => element.getAttribute(name)", name)

    def inner_text(self):
        return self.evaluate("(element) => element.innerText")

    def input_value(self):
        return self.evaluate("(element) => element.value")

    def is_disabled(self):
        return self.evaluate("(element) => element.disabled")

    def bounding_box(self):
        return self.evaluate("(element) => element.getBoundingClientRect().toJSON()")

    def fill(self, value):
        self._usable()
        self.evaluate(_SET_VALUE, value)

    select_option = fill

    def press(self, key):
        self._usable()
        self.evaluate("(element) => element.focus()")
        self.page.keyboard.press(key)

    def click(self, position=None):
        self._click(position, lambda actions: actions.click())

    tap = click  # with the mouse

    def dblclick(self, delay=0):
        self._click(None, lambda actions: actions.click().pause(delay / 1000).click())

    def _then(self, **step):
        return Locator(self.page, [*self.steps, step])

    def _usable(self):
        """The element's box, once it can be seen and is not disabled."""
        script = """(steps) => {
          const element = find(steps).find((it) => isVisible(it) && !it.disabled);
          element?.scrollIntoView({ block: "nearest" });
          return element?.getBoundingClientRect().toJSON();
        }"""
        return eventually(lambda: self.page.evaluate(script, self.steps))

    def _click(self, position, add_clicks):
        box, actions = self._usable(), self.page.actions()
        x, y = (position["x"], position["y"]) if position else (box["width"] / 2, box["height"] / 2)
        actions.w3c_actions.pointer_action.move_to_location(box["x"] + x, box["y"] + y)
        add_clicks(actions).perform()


class Expectation:
    def __init__(self, locator):
        self._locator = locator

    def to_have_text(self, wanted):
        self._of_texts(lambda texts: texts == ([wanted] if isinstance(wanted, str) else wanted))

    def to_contain_text(self, wanted):
        self._of_texts(lambda texts: texts and wanted in texts[0])

    def not_to_contain_text(self, unwanted):
        self._of_texts(lambda texts: texts and unwanted not in texts[0])

    def not_to_be_empty(self):
        self._of_texts(lambda texts: texts and texts[0])

    def to_have_count(self, count):
        self._of_texts(lambda texts: len(texts) == count)

    def to_be_visible(self):
        self._locator.wait_for()

    def to_have_attribute(self, name, value):
        eventually(lambda: self._locator.get_attribute(name) == value)

    def _of_texts(self, holds):
        def texts():
            return [" ".join(text.split()) for text in self._locator.all_text_contents()]

        with suppress(AssertionError):
            eventually(lambda: holds(texts()))
            return
        raise AssertionError(f"{self._locator.steps} shows {texts()}")
