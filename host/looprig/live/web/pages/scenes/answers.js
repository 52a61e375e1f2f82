// Makes the controls of a scene, and sends their answers. What was typed stays until it is taken.

import { make } from "../dom.js";
import { microseconds, send } from "../link.js";
import { word } from "../words.js";

/** @import { Choice, Receipt, Slider, TextBox } from "../messages" */
/** @typedef {Choice["value"]} Value */
/**
 * `mark` shows the value that the scene gives. `clear` follows an answer that was taken.
 * @typedef {{ element: HTMLElement, mark: (value: Value) => void, clear: () => void }} Widget
 */

const DOUBLE_TAP_MS = 300;
const PATIENCE_MS = 3000;

/** @type {Map<string, { widget: Widget, timer: number }>} */
const unconfirmed = new Map();
let answeredMs = -Infinity;

/**
 * A double tap's second half could land on the next question.
 * @param {string} name
 * @param {NonNullable<Value>} value
 * @param {Event} event
 * @param {Widget} widget
 */
function answer(name, value, { timeStamp }, widget) {
  if (unconfirmed.has(name) || timeStamp < answeredMs + DOUBLE_TAP_MS) return;
  answeredMs = timeStamp;
  const refuse = () => takeReceipt({ type: "receipt", name, is_taken: false });
  unconfirmed.set(name, { widget, timer: setTimeout(refuse, PATIENCE_MS) });
  if (!send({ type: "respond", name, value, at_us: microseconds(timeStamp) })) refuse();
}

/**
 * Clears a control whose answer the host took, or shows that it was refused.
 * @param {Receipt} receipt
 */
export function takeReceipt({ name, is_taken }) {
  const waiting = unconfirmed.get(name);
  if (!waiting) return;
  unconfirmed.delete(name);
  clearTimeout(waiting.timer);
  waiting.widget.element.querySelector("[role=alert]")?.remove();
  if (is_taken) waiting.widget.clear();
  else waiting.widget.element.append(make("p", { role: "alert" }, word("refused")));
}

/**
 * Without a caption, a screen reader says what stands before the control.
 * @param {Choice | Slider | TextBox} control
 * @param {HTMLElement[]} parts
 */
function group({ caption, shape }, ...parts) {
  const legend = caption ? [make("p", { dir: "auto" }, caption)] : [];
  const properties = { className: `control ${shape}`, role: "group" };
  const element = make("form", properties, ...legend, ...parts);
  element.onsubmit = (event) => event.preventDefault();
  return element;
}

/** @param {Choice} control */
function choice(control) {
  const buttons = control.labels.map((label) =>
    make("button", { type: "button", dir: "auto" }, label)
  );
  /** @type {Widget} */
  const widget = {
    element: group(control, make("div", {}, ...buttons)),
    mark(value) {
      buttons.forEach((button, place) => {
        button.ariaPressed = value === null ? null : `${control.options[place] === value}`;
      });
    },
    clear() {},
  };
  buttons.forEach((button, place) => {
    button.onclick = (event) => answer(control.name, control.options[place], event, widget);
    button.onkeydown = (event) => void (event.repeat && event.preventDefault());
  });
  return widget;
}

/** @param {Slider} control */
function slider(control) {
  const [min, max, step] = [control.low, control.high, control.step].map(String);
  const range = make("input", { type: "range", min, max, step });
  const shown = make("output", {});
  const confirm = make("button", {}, word("confirm"));
  const ends = (control.ends.length ? control.ends : [min, max]).map((label) =>
    make("span", { dir: "auto" }, label)
  );
  const scale = make("div", {}, ...ends);
  const element = group(control, shown, range, scale, confirm);
  /** @type {Value | undefined} */
  let marked;

  /** @param {Value} value */
  function set(value) {
    range.value = `${value ?? (control.low + control.high) / 2}`;
    range.classList.toggle("untouched", value === null);
    confirm.disabled = value === null;
    shown.value = value === null
      ? "\u00a0"
      : range.valueAsNumber.toLocaleString(word("language"), { maximumFractionDigits: 8 });
  }

  /** @type {Widget} */
  const widget = {
    element,
    mark: (value) => void (value !== marked && set(marked = value)),
    clear: () => set(marked ?? null),
  };
  range.oninput = range.onpointerup = range.onclick = () => set(range.valueAsNumber);
  element.addEventListener(
    "submit",
    (event) => answer(control.name, range.valueAsNumber, event, widget),
  );
  return widget;
}

/**
 * The storage key under which typed text survives a pause and a reload.
 * @param {string} name
 */
const draftKey = (name) => `draft ${location.hash} ${name}`;

/** @param {TextBox} control */
function textbox(control) {
  const draft = draftKey(control.name);
  const box = make("textarea", { rows: control.lines, maxLength: control.longest, dir: "auto" });
  box.name = control.name;
  const element = group(control, box, make("button", {}, word("send")));
  let sent = "";
  /** @type {Widget} */
  const widget = {
    element,
    mark() {},
    clear() {
      if (box.value.startsWith(sent)) box.value = box.value.slice(sent.length);
      sessionStorage.setItem(draft, box.value);
    },
  };
  box.value = sessionStorage.getItem(draft) ?? "";
  box.oninput = () => sessionStorage.setItem(draft, box.value);
  box.onkeydown = (event) => {
    // In Chinese and Japanese, Enter also picks a character.
    if (event.key !== "Enter" || control.lines > 1 || event.isComposing || event.keyCode === 229) {
      return;
    }
    event.preventDefault();
    element.requestSubmit();
  };
  element.addEventListener("submit", (event) => {
    const text = box.value.replace(/[^\P{Cc}\n\t]|\p{Cs}/gu, "").trim();
    if (!text || unconfirmed.has(control.name)) return;
    sent = box.value;
    answer(control.name, text, event, widget);
  });
  return widget;
}

/**
 * Discards a text box's saved draft, so that it does not appear in the next question.
 * @param {HTMLElement} element
 */
export function dropDraft(element) {
  const name = element.querySelector("textarea")?.name;
  if (name) sessionStorage.removeItem(draftKey(name));
}

/**
 * Builds the element for a choice, a slider or a text box.
 * @param {Choice | Slider | TextBox} control
 */
export function widgetFor(control) {
  if (control.shape === "choice") return choice(control);
  return control.shape === "slider" ? slider(control) : textbox(control);
}
