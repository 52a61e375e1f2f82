// Runs before each script that a test gives to a page. WebDriver has no way to run it any sooner,
// so whatever a page has heard before the first such script is missed.

if (!window.noted) {
  window.noted = [];
  const note = (event, value) => window.noted.push([event, value]);
  addEventListener("error", (error) => note("pageerror", error.message));
  addEventListener("unhandledrejection", (error) => note("pageerror", String(error.reason)));
  window.confirm = (question) => {
    note("dialog", question);
    return true;
  };
  const data = Object.getOwnPropertyDescriptor(MessageEvent.prototype, "data").get;
  Object.defineProperty(MessageEvent.prototype, "data", {
    get() {
      if (this.target instanceof WebSocket) note("framereceived", data.call(this));
      return data.call(this);
    },
  });
}

const ROLES = {
  button: "button",
  textbox: "input:not([type]), input[type=text], textarea",
  slider: "input[type=range]",
};

const isVisible = (element) =>
  element.getClientRects().length > 0 && getComputedStyle(element).visibility === "visible";

function matches(found, wanted, isExact) {
  const text = found.replace(/\s+/g, " ").trim();
  return isExact ? text === wanted : text.toLowerCase().includes(wanted.toLowerCase());
}

const nameOf = (element) =>
  element.getAttribute("aria-label") ?? (element.labels?.[0] ?? element).textContent;

function within(root, { css, has, text, role, name, exact }) {
  if (css) {
    return [...root.querySelectorAll(css)].filter((element) => !has || find(has, element).length);
  }
  if (role) {
    const all = [...root.querySelectorAll(ROLES[role])].filter(isVisible);
    return all.filter((element) => !name || matches(nameOf(element), name, exact));
  }
  const hasText = (element) => matches(element.textContent, text, exact);
  const isInnermost = (element) => ![...element.children].some(hasText);
  return [...root.querySelectorAll("body *")].filter(hasText).filter(isInnermost);
}

// Each step looks inside the elements that the one before has found, or takes the nth of them.
function find(steps, root = document) {
  let found = [root];
  for (const step of steps) {
    if ("nth" in step) found = found.slice(step.nth, step.nth + 1);
    else found = found.flatMap((element) => within(element, step));
  }
  return found;
}
