// Draws a scene's shapes on a canvas. Its paragraphs and controls are the overlay's.

import { pictureOf } from "./media.js";
import { directionOf } from "../words.js";

/** @import { Line, Patch, Polygon, Scene, Viewing } from "../messages" */
/** @typedef {Scene["shapes"][number]} Shape */
/** @typedef {{ scale: number, left: number, top: number }} Placement in CSS pixels */

const FONT = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif";
const FONT_PX = 100; // text is scaled from this, since browsers round small sizes
const LONGEST_GLIDE_S = 0.1; // a shape stops if no newer scene has come by then

/**
 * Where a scene lies in an element. Without a `viewing`, one in degrees is fitted like any other.
 * @param {Scene} scene
 * @param {Element} element
 * @param {Viewing | null} [viewing]
 * @returns {Placement}
 */
export function placementOf(scene, { clientWidth, clientHeight }, viewing) {
  let scale = Math.min(clientWidth / scene.width, clientHeight / scene.height);
  if (scene.layout === "degrees" && viewing) {
    // Only in full screen is the display's width known whatever the browser's zoom.
    const pxPerCm = (document.fullscreenElement ? innerWidth : screen.width) / viewing.width_cm;
    scale = (pxPerCm * viewing.distance_cm * Math.PI) / 180;
  }
  const [left, top] = [clientWidth - scale * scene.width, clientHeight - scale * scene.height];
  return { scale, left: left / 2, top: top / 2 };
}

/** @param {Line | Polygon} shape */
function middleOf({ points }) {
  return [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
}

/**
 * Draws at the context's origin.
 * @param {CanvasRenderingContext2D} context
 * @param {Extract<Shape, { opacity: number }>} shape
 * @param {Scene} scene
 */
function paintShape(context, shape, scene) {
  if (shape.shape === "paragraph") return;
  if (shape.shape === "image") {
    const picture = pictureOf(shape.source);
    if (!picture) return;
    const proportion = picture.naturalWidth / picture.naturalHeight || 1;
    const height = shape.height || shape.width / proportion || scene.height / 2;
    const width = shape.width || height * proportion;
    return context.drawImage(picture, -width / 2, -height / 2, width, height);
  }
  context.fillStyle = context.strokeStyle = shape.colour;
  if (shape.shape === "text") {
    context.font = `${shape.size >= 100 ? 700 : 400} ${FONT_PX}px ${FONT}`;
    context.scale(shape.size / FONT_PX, shape.size / FONT_PX);
    context.direction = directionOf(shape.text);
    context.textAlign = shape.align;
    context.textBaseline = "middle";
    return context.fillText(shape.text, 0, 0);
  }
  context.beginPath();
  if (shape.shape === "circle") {
    context.arc(0, 0, shape.radius, 0, 2 * Math.PI);
  } else if (shape.shape === "rectangle") {
    context.rect(-shape.width / 2, -shape.height / 2, shape.width, shape.height);
  } else {
    const [middleX, middleY] = middleOf(shape);
    for (const [x, y] of shape.points) context.lineTo(x - middleX, y - middleY);
    if (shape.shape === "polygon") context.closePath();
  }
  context.lineWidth = shape.line;
  if (shape.line) context.stroke();
  else context.fill();
}

/** @param {Shape} shape */
const velocityOf = (shape) => ("velocity_px_s" in shape ? shape.velocity_px_s : [0, 0]);

/**
 * Whether any shape still glides, `ageS` after the scene arrived.
 * @param {Scene} scene
 * @param {number} ageS
 */
export function isMoving(scene, ageS) {
  return ageS < LONGEST_GLIDE_S && scene.shapes.some((shape) => velocityOf(shape).some(Boolean));
}

/**
 * Draws a scene, with moving shapes advanced by `ageS`.
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {Placement} placement
 * @param {number} ageS
 */
export function paint(canvas, scene, placement, ageS) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });

  const context = canvas.getContext("2d", { alpha: false });
  if (!context) return;
  context.resetTransform();
  context.fillStyle = scene.background;
  context.fillRect(0, 0, width, height);
  if (scene.layout === "column") return;

  const [scale, left, top] = [placement.scale, placement.left, placement.top].map((cssPx) =>
    cssPx * devicePixelRatio
  );
  const glideS = Math.min(Math.max(ageS, 0), LONGEST_GLIDE_S);
  for (const shape of scene.shapes) {
    if (!("opacity" in shape)) continue;
    const [x, y] = "points" in shape ? middleOf(shape) : [shape.x, shape.y];
    const [vx, vy] = velocityOf(shape);
    context.setTransform(scale, 0, 0, scale, left, top);
    context.translate(x + vx * glideS, y + vy * glideS);
    context.rotate((shape.rotation_deg * Math.PI) / 180);
    context.globalAlpha = Math.min(Math.max(shape.opacity, 0), 1);
    paintShape(context, shape, scene);
  }
  context.globalAlpha = 1;
}

/**
 * The photodiode's patch lies in a corner of the window, whatever the scene's proportions.
 * @param {HTMLCanvasElement} canvas
 * @param {Patch} patch
 * @param {boolean} isLit
 */
export function paintPatch(canvas, { corner, size_px }, isLit) {
  const context = canvas.getContext("2d");
  if (!context) return;
  const size = Math.round(size_px * devicePixelRatio);
  const x = corner.endsWith("left") ? 0 : canvas.width - size;
  const y = corner.startsWith("top") ? 0 : canvas.height - size;
  context.resetTransform();
  context.fillStyle = isLit ? "#fff" : "#000";
  context.fillRect(x, y, size, size);
}
