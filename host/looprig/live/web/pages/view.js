// Shows the host's scenes in the page's view, and reports when each was shown.

import { find } from "./dom.js";
import { microseconds, send } from "./link.js";
import { preload, whenReady } from "./media.js";
import { lay } from "./overlay.js";
import { isMoving, paint, paintPatch, placementOf } from "./paint.js";
import { soundNew } from "./sound.js";

/** @import { Draw, Setup } from "./messages" */

const FLASH_MS = 100;

const view = find(".view", HTMLElement);
const canvas = find("canvas", HTMLCanvasElement, view);
const overlay = find(".overlay", HTMLElement, view);

/** @type {Setup | undefined} */
let setup;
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
  const { scene } = newest;
  const ageS = (frameMs - newest.cameMs) / 1000;
  view.hidden = !scene;
  if (scene) {
    const placement = placementOf(scene, view, setup?.viewing);
    paint(canvas, scene, placement, ageS);
    lay(overlay, scene, placement, newest.status === "running");
  }
  if (newest.flashes > flash.count) flash = { count: newest.flashes, untilMs: frameMs + FLASH_MS };
  const isLit = frameMs < flash.untilMs;
  if (setup?.patch) paintPatch(canvas, setup.patch, isLit);
  if (drawn !== undefined || isLit || (scene && isMoving(scene, ageS))) requestFrame();
}

/** @param {Setup} message */
export function setUpView(message) {
  [setup, drawn] = [message, undefined];
  flash = { count: 0, untilMs: 0 };
  if (newest) newest = { ...newest, flashes: 0, isDrawn: true };
  preload(message.media ?? []);
}

/**
 * A scene waits for its pictures and sounds, so that it is never shown in part.
 * @param {Draw} message
 * @param {number} cameMs
 */
export function showScene(message, cameMs) {
  whenReady(message.scene, () => {
    if (newest && newest.cameMs > cameMs) return;
    newest = { ...message, cameMs, isDrawn: false };
    requestFrame();
    soundNew(message.scene);
  });
}

new ResizeObserver(requestFrame).observe(view);
