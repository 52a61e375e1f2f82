// Shows the host's scenes and slides in the page's view, and reports when each scene was shown.

import { afterwards, framesIn, onEveryFrame } from "./beat.js";
import { find } from "../dom.js";
import { microseconds, send } from "../link.js";
import { preload, whenReady } from "./media.js";
import { lay } from "./overlay.js";
import { isMoving, paint, paintPatch, placementOf } from "./paint.js";
import { Sequence } from "./slides.js";
import { soundNew } from "./sound.js";

/** @import { Frame } from "./beat.js" */
/** @import { Draw, PageSequence, Scene, Setup } from "../messages" */
/** @typedef {Draw & { key: string, cameMs: number }} Came */

const FLASH_MS = 100;

const view = find(".view", HTMLElement);
const canvas = find("canvas", HTMLCanvasElement, view);
const overlay = find(".overlay", HTMLElement, view);

/** @type {Setup | undefined} */
let setup;
/** @type {Came | undefined} the newest whose pictures and sounds are there */
let newest;
/** @type {Came | undefined} the one that the view has taken up */
let current;
/** @type {{ key: string, sequence: PageSequence } | undefined} the last that the host has sent */
let sent;
/** @type {PageSequence | undefined} the last that has been begun */
let begun;
/** @type {Sequence | undefined} one whose first slide is yet to come up */
let coming;
/** @type {Sequence | undefined} */
let running;
/** @type {Sequence | undefined} one that is over, but may have sounds to come */
let ended;
/** @type {{ count: number, since?: Frame, frames: number }} */
let flash = { count: 0, frames: 0 };
/** @type {{ scene?: Scene | null, isLit?: boolean }} */
let painted = {};

/**
 * Begins, advances and ends slides. Tells whether one has come up.
 * @param {Came} draw
 * @param {Frame} frame
 */
function turnSlides(draw, frame) {
  if (coming && coming.key !== draw.key) {
    coming.silence();
    coming = undefined;
  }
  if (sent?.key === draw.key && sent.sequence !== begun) {
    [begun, coming] = [sent.sequence, new Sequence(draw.key, sent.sequence)];
  }
  if (draw.status !== "running") ended?.silence();
  let hasTurned = false;
  if (running && (coming ? coming.waits : running.key === draw.key)) {
    hasTurned = running.advance(frame);
    if (!running.isOver) return hasTurned;
    [ended, running] = [running, undefined];
  }
  if (coming && !coming.canBegin(frame)) return hasTurned; // what is up stays until then
  running?.cut(frame);
  [running, coming] = [coming, undefined];
  return running?.advance(frame) ?? hasTurned;
}

/**
 * A scene waits for its slides to begin, so that it does not show before them.
 * @param {Came} draw
 * @param {Frame} frame
 */
function takeUp(draw, frame) {
  if (draw === current || coming) return;
  current = draw;
  soundNew(draw.scene, frame.showsMs, running?.slides.map((slide) => slide.scene) ?? []);
  const { number } = draw;
  afterwards(frame, () => send({ type: "shown", number, at_us: microseconds(frame.showsMs) }));
}

/**
 * @param {Frame} frame
 * @param {boolean | undefined} hasTurned
 */
function isPatchLit(frame, hasTurned) {
  const longest = framesIn(FLASH_MS);
  if (current && current.flashes > flash.count) {
    const frames = Math.min(longest, running?.framesFreeOfFlashes(frame) ?? longest);
    flash = { count: current.flashes, since: frame, frames };
  }
  if (hasTurned && running?.slide && running.flashFrames) {
    flash = { ...flash, since: frame, frames: Math.min(longest, running.flashFrames) };
  }
  return Boolean(flash.since && framesIn(frame.showsMs - flash.since.showsMs) < flash.frames);
}

/** @param {Frame} frame */
function drawFrame(frame) {
  if (!newest) return;
  const hasTurned = turnSlides(newest, frame);
  takeUp(newest, frame);
  if (!current) return;
  const scene = running?.slide?.scene ?? current.scene;
  const isLit = isPatchLit(frame, hasTurned);
  const ageS = scene === current.scene ? (performance.now() - current.cameMs) / 1000 : 0;
  if (scene === painted.scene && isLit === painted.isLit && !(scene && isMoving(scene, ageS))) {
    return;
  }
  painted = { scene, isLit };
  view.hidden = !scene;
  if (scene) {
    const placement = placementOf(scene, view, setup?.viewing);
    paint(canvas, scene, placement, ageS);
    lay(overlay, scene, placement, current.status === "running" && scene === current.scene);
  }
  if (setup?.patch) paintPatch(canvas, setup.patch, isLit);
}

/**
 * Resets the view for a new connection, and preloads the session's media.
 * @param {Setup} message
 */
export function setUpView(message) {
  for (const sequence of [coming, running]) sequence?.silence();
  setup = message;
  newest =
    sent =
    coming =
    running =
      undefined;
  [flash, painted] = [{ count: 0, frames: 0 }, {}];
  if (current) current = { ...current, flashes: 0 };
  preload(message.media ?? []);
}

/**
 * A scene waits for its pictures and sounds, and those of its slides, so that none is shown in part.
 * @param {Draw} message
 * @param {number} cameMs
 */
export function showScene({ key = "", ...message }, cameMs) {
  if (message.sequence) sent = { key, sequence: message.sequence };
  const slides = sent?.key === key ? sent.sequence.slides : [];
  whenReady([message.scene, ...slides.map((slide) => slide.scene)], () => {
    if (!newest || newest.number < message.number) newest = { ...message, key, cameMs };
  });
}

// Firefox keeps its beat only while something is drawn in every frame.
function keepDrawing() {
  const context = canvas.getContext("2d", { alpha: false });
  context?.resetTransform();
  context?.drawImage(canvas, 0, 0, 1, 1, 0, 0, 1, 1);
}

onEveryFrame(drawFrame);
if (navigator.userAgent.includes("Firefox")) onEveryFrame(keepDrawing);
new ResizeObserver(() => (painted = {})).observe(view);
