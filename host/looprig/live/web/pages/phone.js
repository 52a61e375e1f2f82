// A phone as one seat's buttons, or as its stick.

import { keepDisplayOn } from "./awake.js";
import { echo, listenFor, reportButton, reportPointer, reportStick } from "./controls.js";
import { find, make } from "./dom.js";
import { connect, reloadAsNewTab } from "./link.js";

const TICK_MS = 400;
const STANDINGS = {
  connected: "Connected. Watch the big screen.",
  lost: "No connection, so your taps do not count. Check the Wi-Fi, or tell the experimenter.",
  ended: "The session is over. Thank you.",
  replaced: "Another phone has this seat now.",
  stale: "This link is from an earlier session. Ask the experimenter for the new code.",
};

const pads = find("main", HTMLElement);
const takeBack = find("button", HTMLButtonElement);
/** @type {Map<string, HTMLElement>} */
const ticks = new Map();

/**
 * It is down from the first finger's touch until the last finger has left.
 * @param {string} code
 * @param {(event: PointerEvent) => void} onDown
 * @param {(event: PointerEvent) => void} onUp
 */
function pad(code, onDown, onUp) {
  const tick = make("span", { className: "tick" }, "✔");
  const element = make("div", {}, tick);
  const fingers = new Set();
  ticks.set(code, tick);
  element.onpointerdown = (event) => {
    element.setPointerCapture(event.pointerId);
    element.classList.add("down");
    if (fingers.add(event.pointerId).size === 1) onDown(event);
  };
  element.onlostpointercapture = (event) => {
    if (!fingers.delete(event.pointerId) || fingers.size) return;
    element.classList.remove("down");
    onUp(event);
  };
  return { element, fingers };
}

/** @param {string} code */
function button(code) {
  const { element } = pad(
    code,
    ({ timeStamp }) => reportButton(code, true, timeStamp),
    ({ timeStamp }) => reportButton(code, false, timeStamp),
  );
  element.append(code.replaceAll("_", " "));
  return element;
}

/** @param {string} device */
function stick(device) {
  const { element, fingers } = pad(
    device,
    (event) => reportPointer(device, event, element),
    ({ timeStamp }) => reportStick(device, timeStamp, 0, 0),
  );
  element.onpointermove = (event) => {
    const [firstFinger] = fingers;
    if (event.pointerId === firstFinger) reportPointer(device, event, element);
  };
  element.classList.add("stick");
  return element;
}

/**
 * @param {import("./messages").ToPlayers} message
 * @param {number} cameMs
 */
function take(message, cameMs) {
  if (message.type === "probe") echo(message.probe, cameMs, ["touch"]);
  if (message.type === "taken") ticks.get(message.code)?.animate({ opacity: [1, 1, 0] }, TICK_MS);
  if (message.type === "setup") {
    listenFor({ buttons: [], sticks: [] });
    find("h1", HTMLElement).textContent = `Seat ${message.seat}`;
    pads.replaceChildren(...message.buttons.map(button), ...message.sticks.map(stick));
    if (!pads.children.length) pads.append("Your seat has been moved to another controller.");
  }
}

addEventListener("contextmenu", (event) => event.preventDefault());
takeBack.onclick = reloadAsNewTab;
keepDisplayOn();
connect(take, (standing) => {
  find("p", HTMLElement).textContent = STANDINGS[standing];
  document.body.className = standing;
  takeBack.hidden = standing !== "replaced";
});
