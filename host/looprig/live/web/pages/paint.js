// Draws a scene on a canvas, as large as fits without changing its proportions.

/** @import { Patch, Scene } from "./messages" */

const FONT = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif";
const LONGEST_GLIDE_S = 0.1; // a shape stops if no newer scene has come by then

/**
 * Draws at the context's origin.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene["shapes"][number]} shape
 */
function paintShape(context, shape) {
  context.fillStyle = context.strokeStyle = shape.colour;
  if (shape.shape === "text") {
    context.font = `${shape.size >= 100 ? 700 : 400} ${shape.size}px ${FONT}`;
    context.textAlign = shape.align;
    context.textBaseline = "middle";
    context.fillText(shape.text, 0, 0);
    return;
  }
  context.beginPath();
  if (shape.shape === "circle") context.arc(0, 0, shape.radius, 0, 2 * Math.PI);
  else context.rect(-shape.width / 2, -shape.height / 2, shape.width, shape.height);
  context.lineWidth = shape.line;
  if (shape.line) context.stroke();
  else context.fill();
}

/** @param {Scene["shapes"][number]} shape */
const velocityOf = (shape) => (shape.shape === "text" ? [0, 0] : shape.velocity_px_s);

/**
 * @param {Scene} scene
 * @param {number} ageS
 */
export function isMoving(scene, ageS) {
  return ageS < LONGEST_GLIDE_S && scene.shapes.some((shape) => velocityOf(shape).some(Boolean));
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {number} ageS
 */
export function paint(canvas, scene, ageS) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });

  const context = canvas.getContext("2d", { alpha: false });
  if (!context) return;
  context.resetTransform();
  context.fillStyle = scene.background;
  context.fillRect(0, 0, width, height);

  const scale = Math.min(width / scene.width, height / scene.height);
  const left = (width - scale * scene.width) / 2;
  const top = (height - scale * scene.height) / 2;
  const glideS = Math.min(Math.max(ageS, 0), LONGEST_GLIDE_S);
  for (const shape of scene.shapes) {
    const [vx, vy] = velocityOf(shape);
    context.setTransform(scale, 0, 0, scale, left, top);
    context.translate(shape.x + vx * glideS, shape.y + vy * glideS);
    paintShape(context, shape);
  }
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
