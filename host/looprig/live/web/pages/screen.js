// The participants' screen: shows the host's scenes, and reports when each was shown.

import { keepDisplayOn } from "./awake.js";
import { devices, echo, listenFor } from "./controls.js";
import { describeDisplay } from "./display.js";
import { find, setText } from "./dom.js";
import { connect, microseconds, send } from "./link.js";
import { isMoving, paint, paintPatch } from "./paint.js";
import { allowSound, hasSound, setNoise, soundNew } from "./sound.js";

/** @import { Draw, Setup, ToPlayers } from "./messages" */

const KEY_HINT_MS = 6000;
const FLASH_MS = 100;
/** @type {Record<string, string | undefined>} */
const TROUBLES = {
  lost: "The rig does not answer. Please wait for the experimenter.",
  stale: "This link is from an earlier session. Open the new one from the console.",
};

const canvas = find("canvas", HTMLCanvasElement);
const hint = find("#hint", HTMLElement);

let standing = "connected";
/** @type {Setup} */
let setup = { type: "setup", buttons: [], sticks: [], noise: 0 };
let setupMs = 0;
let flash = { count: 0, untilMs: 0 };
/** @type {Draw & { cameMs: number, isDrawn: boolean } | undefined} */
let newest;
/**
 * The scene that was drawn in the frame before, and so is on the display when the next one begins.
 * @type {number | undefined}
 */
let drawn;
let isFrameRequested = false;

function requestFrame() {
  if (!isFrameRequested && newest) requestAnimationFrame(drawFrame);
  isFrameRequested = Boolean(newest);
}

/** @param {number} frameMs */
function drawFrame(frameMs) {
  isFrameRequested = false;
  if (!newest) return;
  if (drawn !== undefined) send({ type: "shown", number: drawn, at_us: microseconds(frameMs) });
  drawn = newest.isDrawn ? undefined : newest.number;
  newest.isDrawn = true;
  const ageS = (frameMs - newest.cameMs) / 1000;
  paint(canvas, newest.scene, ageS);
  if (newest.flashes > flash.count) flash = { count: newest.flashes, untilMs: frameMs + FLASH_MS };
  const isLit = frameMs < flash.untilMs;
  if (setup.patch) paintPatch(canvas, setup.patch, isLit);
  if (drawn !== undefined || isLit || isMoving(newest.scene, ageS)) requestFrame();
}

function hintText() {
  if (standing !== "connected") return TROUBLES[standing] ?? "";
  const keys = setup.buttons.filter((code) => !code.startsWith("gamepad"));
  const hasControls = setup.buttons.length + setup.sticks.length > 0;
  const isWaiting = newest?.status === "waiting";
  const needsSound = isWaiting || setup.noise > 0 || Boolean(newest?.scene.tones.length);
  if (hasControls && !document.hasFocus()) return "Click here to play";
  if (needsSound && !hasSound()) return "Click here for sound and full screen";
  if (!keys.length || (!isWaiting && performance.now() > setupMs + KEY_HINT_MS)) return "";
  return `Play with ${keys.map((code) => code.replace(/^(Key|Digit)/, "")).join(", ")}`;
}

async function reportDisplay() {
  send({ type: "display", ...(await describeDisplay()), has_sound: hasSound() });
}

function maskWhileRunning() {
  setNoise(standing === "connected" && newest?.status === "running" ? setup.noise : 0);
}

/**
 * @param {ToPlayers} message
 * @param {number} cameMs
 */
function take(message, cameMs) {
  if (message.type === "probe") {
    echo(message.probe, cameMs, devices());
    setText(hint, hintText());
  } else if (message.type === "scene") {
    newest = { ...message, cameMs, isDrawn: false };
    requestFrame();
    soundNew(message.scene.tones);
    maskWhileRunning();
  } else if (message.type === "setup") {
    [setup, setupMs, drawn] = [message, cameMs, undefined];
    flash = { count: 0, untilMs: 0 };
    if (newest) newest = { ...newest, flashes: 0, isDrawn: true };
    canvas.style.cursor = setup.sticks.includes("mouse") ? "none" : "";
    listenFor(setup);
    reportDisplay();
  }
}

let resizing = 0;
addEventListener("resize", () => {
  requestFrame();
  clearTimeout(resizing);
  resizing = setTimeout(reportDisplay, 500);
});
addEventListener("click", () => {
  document.documentElement.requestFullscreen?.().catch(() => {});
  allowSound(newest?.status === "waiting").then(reportDisplay);
});
addEventListener("keydown", () => hasSound() || allowSound(false).then(reportDisplay));
keepDisplayOn();
connect(take, (now) => {
  standing = now;
  maskWhileRunning();
  setText(hint, hintText());
});
