// Reports the keys, the mouse and the gamepads that the host has asked for, and answers its probes.

import { awakeBy } from "./awake.js";
import { isBeating } from "../scenes/beat.js";
import { microseconds, send } from "../link.js";
import { mediaStanding } from "../scenes/media.js";

const MOVES_PER_REPORT = 16;
const GAMEPAD_POLL_MS = 4;
const GAMEPAD_BEAT_MS = 100;
const OLDEST_READING_MS = 50; // a browser reads its gamepads more often than this

/** @type {{ buttons: string[], sticks: string[] }} */
let wanted = { buttons: [], sticks: [] };
let polling = 0;
let polledMs = 0;
/** @type {Set<string>} */
const down = new Set();
/** @type {Set<string>} */
const letGoUnseen = new Set();
/** @type {Map<string, { place: string, atMs: number }>} */
const toldSticks = new Map();

/** @param {number} deflection */
const counts = (deflection) => Math.round(32768 + 32767 * deflection);
const gamepads = () => [...(navigator.getGamepads?.() ?? [])].filter((pad) => pad !== null);

/**
 * Answers a clock probe, and reports the page's visibility, devices and media.
 * @param {number} probe
 * @param {number} cameMs
 * @param {string[]} devices
 */
export function echo(probe, cameMs, devices) {
  const [received_us, replied_us] = [cameMs, performance.now()].map(microseconds);
  const visible = !document.hidden && isBeating();
  const standing = { visible, devices, awake_by: awakeBy(), ...mediaStanding() };
  send({ type: "echo", probe, received_us, replied_us, ...standing });
}

/**
 * Reports only a change, so that presses and releases always take turns.
 * @param {string} code
 * @param {boolean} isDown
 * @param {number} atMs
 */
export function reportButton(code, isDown, atMs) {
  if (down.has(code) === isDown) return;
  if (isDown) down.add(code);
  else down.delete(code);
  send({ type: "button", code, down: isDown, at_us: microseconds(atMs) });
}

/**
 * Sends one position of a stick.
 * @param {string} device
 * @param {number} atMs
 * @param {number} x from -1 to 1, like y
 * @param {number} y
 */
export function reportStick(device, atMs, x, y) {
  send({ type: "moves", device, moves: [[microseconds(atMs), counts(x), counts(y)]] });
}

/**
 * The pointer as a stick: at rest in the element's middle, and fully out at its nearer edges.
 * @param {string} device
 * @param {PointerEvent} event
 * @param {Element} element
 */
export function reportPointer(device, event, element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  const between = event.getCoalescedEvents?.() ?? []; // each reading, not one for each frame
  /** @type {import("../messages").Moves["moves"]} */
  const moves = (between.length ? between : [event]).map(({ timeStamp, clientX, clientY }) => {
    const [x, y] = [clientX - left - width / 2, top + height / 2 - clientY];
    // Beyond the edge both axes shrink alike, so that the angle stays true.
    const full = Math.max(Math.min(width, height) / 2, Math.abs(x), Math.abs(y));
    return [microseconds(timeStamp), counts(x / full), counts(y / full)];
  });
  while (moves.length) send({ type: "moves", device, moves: moves.splice(0, MOVES_PER_REPORT) });
}

// Only the page with the focus reports, so that two pages never report one press.
export function devices() {
  if (!document.hasFocus()) return [];
  return ["keyboard", "mouse", ...gamepads().map((pad) => `gamepad:${pad.index}`)];
}

function pollGamepads() {
  const [earliestMs, nowMs] = [polledMs - OLDEST_READING_MS, performance.now()];
  polledMs = nowMs;
  for (const { index, buttons, axes, timestamp } of document.hasFocus() ? gamepads() : []) {
    const device = `gamepad:${index}`;
    // Safari's timestamp is on another clock. Then the time of this poll has to do.
    const atMs = earliestMs <= timestamp && timestamp <= nowMs ? timestamp : nowMs;
    buttons.forEach(({ pressed }, number) => {
      const code = `${device}/${number}`;
      if (wanted.buttons.includes(code)) reportButton(code, pressed, atMs);
    });
    if (!wanted.sticks.includes(device)) continue;
    // At rest it is told now and then too, since the host may have missed the last move.
    const [told, place] = [toldSticks.get(device), `${axes[0]} ${axes[1]}`];
    if (told?.place === place && nowMs < told.atMs + GAMEPAD_BEAT_MS) continue;
    reportStick(device, told?.place === place ? nowMs : atMs, axes[0], -axes[1]);
    toldSticks.set(device, { place, atMs: nowMs });
  }
}

/** @param {KeyboardEvent} event */
function reportKey(event) {
  const isTyping = event.target instanceof HTMLTextAreaElement && !down.has(event.code);
  if (isTyping || !wanted.buttons.includes(event.code)) return;
  event.preventDefault();
  // A browser that has missed a key's release takes its next press for a repeat.
  const isNew = letGoUnseen.delete(event.code) || !event.repeat;
  if (isNew) reportButton(event.code, event.type === "keydown", event.timeStamp);
}

/**
 * Sets which controls to report. The host has released those held over an earlier connection.
 * @param {{ buttons: string[], sticks: string[] }} controls
 */
export function listenFor({ buttons, sticks }) {
  wanted = { buttons, sticks };
  down.clear();
  clearInterval(polling);
  if ([...buttons, ...sticks].some((name) => name.startsWith("gamepad"))) {
    polling = setInterval(pollGamepads, GAMEPAD_POLL_MS);
  }
}

addEventListener("keydown", reportKey);
addEventListener("keyup", reportKey);
// The release of a key goes to whichever window has the focus then.
addEventListener("blur", ({ timeStamp }) => {
  for (const code of [...down]) {
    reportButton(code, false, timeStamp);
    letGoUnseen.add(code);
  }
});
addEventListener("pointermove", (event) => {
  if (wanted.sticks.includes("mouse")) reportPointer("mouse", event, document.documentElement);
});
