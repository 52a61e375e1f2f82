// A seat's own page: its view, and on a phone its buttons or its stick.

import { takeReceipt } from "../scenes/answers.js";
import { keepDisplayOn } from "./awake.js";
import { echo, listenFor, reportButton, reportPointer, reportStick } from "./controls.js";
import { reportDisplay } from "./display.js";
import { find, make, setText } from "../dom.js";
import { connect, reloadAsNewTab } from "../link.js";
import { hasSounds, mediaStanding } from "../scenes/media.js";
import { allowSound, hasSound, onSoundAllowed, wantsSound } from "../scenes/sound.js";
import { setUpView, showScene } from "../scenes/view.js";
import { loadWords, word } from "../words.js";

const TICK_MS = 400;

const header = find("header", HTMLElement);
const pads = find("main", HTMLElement);
const takeBack = find("button", HTMLButtonElement);
let standing = "";
/** @type {import("../messages").Setup | undefined} */
let setup;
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

/**
 * @param {string} code
 * @param {string} label
 */
function button(code, label) {
  const { element } = pad(
    code,
    ({ timeStamp }) => reportButton(code, true, timeStamp),
    ({ timeStamp }) => reportButton(code, false, timeStamp),
  );
  element.append(label);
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

function showStanding() {
  const isConnected = standing === "connected";
  let request = isConnected && (hasSounds() || wantsSound()) && !hasSound() ? "phone_sound" : "";
  if (isConnected && mediaStanding().lacks) request = "loading";
  header.classList.toggle("asks", Boolean(request));
  setText(find("p", HTMLElement), word(request || (standing ? `phone_${standing}` : "looking")));
  setText(takeBack, word("take_back"));
  if (setup) setText(find("h1", HTMLElement), word("seat", { seat: setup.seat }));
}

/** @param {import("../messages").Setup} message */
function setUp(message) {
  const { buttons, sticks, labels = [], is_moved } = (setup = message);
  listenFor({ buttons: [], sticks: [] });
  setUpView(message);
  pads.replaceChildren(
    ...buttons.map((code, at) => button(code, labels[at])),
    ...sticks.map(stick),
  );
  if (is_moved) pads.append(word("phone_moved"));
  loadWords().then(showStanding);
  reportDisplay();
}

/**
 * @param {import("../messages").ToPlayers} message
 * @param {number} cameMs
 */
function take(message, cameMs) {
  if (message.type === "probe") {
    echo(message.probe, cameMs, ["touch"]);
    showStanding();
  } else if (message.type === "scene") {
    showScene(message, cameMs);
    const isAsking = message.scene?.shapes.some((shape) =>
      "name" in shape && shape.name.startsWith("looprig:")
    );
    pads.classList.toggle("unused", Boolean(isAsking) || message.status === "ended");
    header.classList.toggle("playing", message.status === "running");
  } else if (message.type === "taken") {
    ticks.get(message.code)?.animate({ opacity: [1, 1, 0] }, TICK_MS);
  } else if (message.type === "receipt") {
    takeReceipt(message);
  } else {
    setUp(message);
  }
}

addEventListener("contextmenu", (event) => {
  if (!(event.target instanceof HTMLTextAreaElement)) event.preventDefault();
});
for (const touch of ["pointerup", "keydown"]) {
  addEventListener(touch, () => hasSound() || allowSound(false));
}
onSoundAllowed(reportDisplay);
addEventListener("click", () => {
  if (setup?.viewing) document.documentElement.requestFullscreen?.().catch(() => {});
});
takeBack.onclick = reloadAsNewTab;
keepDisplayOn();
showStanding();
connect(take, (now) => {
  document.body.className = standing = now;
  takeBack.hidden = now !== "replaced";
  showStanding();
});
