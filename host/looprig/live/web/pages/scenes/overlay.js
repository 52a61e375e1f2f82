// Lays a scene's paragraphs and controls over its canvas, as real elements.
// An element is kept while its part stays in the scene, so that it keeps its focus and its text.

import { dropDraft, widgetFor } from "./answers.js";
import { make, setText } from "../dom.js";
import { pictureOf } from "./media.js";

/** @import { Choice, Image, Paragraph, Scene, Slider, TextBox } from "../messages" */
/** @import { Placement } from "./paint.js" */
/** @typedef {{ element: HTMLElement, mark?: import("./answers.js").Widget["mark"] }} Kept */

const LINES_PER_SCENE = 25;
const SMALLEST_CONTROL_PX = 16; // phones zoom in on smaller text boxes

/** @type {Map<string, Kept>} */
let kept = new Map();
let before = "";
let opening = "";

/**
 * @param {HTMLElement} element
 * @param {Paragraph} part
 * @param {string} fontSize
 */
function write(element, part, fontSize) {
  setText(element, part.text);
  Object.assign(element.style, { fontSize, color: part.colour, textAlign: part.align });
}

/**
 * @param {HTMLElement} element
 * @param {Paragraph | Image | Choice | Slider | TextBox} part
 * @param {Scene} scene
 * @param {Placement} placement
 */
function place(element, part, scene, { scale, left, top }) {
  const { style } = element;
  if ("opacity" in part) {
    Object.assign(style, { opacity: part.opacity, rotate: `${part.rotation_deg}deg` });
  }
  if (scene.layout === "column") {
    if (part.shape === "paragraph") write(element, part, `${part.size || 1}em`);
    return;
  }
  let sizePx = (scale * scene.height) / LINES_PER_SCENE;
  style.left = `${left + scale * part.x}px`;
  style.top = `${top + scale * part.y}px`;
  style.width = `${scale * (part.width || 0.9 * scene.width)}px`;
  if (part.shape !== "paragraph") {
    style.fontSize = `${Math.max(sizePx, SMALLEST_CONTROL_PX)}px`;
    return;
  }
  write(element, part, `${(sizePx = scale * part.size || sizePx)}px`);
  while (part.height && element.offsetHeight > scale * part.height && sizePx > 4) {
    style.fontSize = `${(sizePx *= 0.93)}px`;
  }
}

/** @param {Paragraph | Image | Choice | Slider | TextBox} part */
function create(part) {
  if (part.shape === "paragraph") return { element: make("p", { dir: "auto" }) };
  if (part.shape !== "image") return widgetFor(part);
  return { element: make("img", { src: pictureOf(part.source)?.src, alt: part.caption }) };
}

/**
 * Updates the overlay's elements to match a scene.
 * @param {HTMLElement} overlay
 * @param {Scene} scene
 * @param {Placement} placement
 */
export function lay(overlay, scene, placement, isPlaying = false) {
  const parts = scene.shapes.flatMap((part) => {
    const isLaid = "name" in part || part.shape === "paragraph";
    return isLaid || (part.shape === "image" && scene.layout === "column") ? [part] : [];
  });
  const now = parts.length ? JSON.stringify([parts, placement, scene.layout, scene.width]) : "";
  if (now === before) return;
  before = now;
  overlay.className = `overlay ${scene.layout}`;

  // A paragraph is known by its place after a control, so that no control ever has to move.
  let [anchor, count] = ["", 0];
  const keys = parts.map((part) => {
    if (!("name" in part)) {
      return `${scene.layout} ${anchor} ${count++} ${"source" in part ? part.source : ""}`;
    }
    [anchor, count] = [part.name, 0];
    return JSON.stringify({ ...part, x: 0, y: 0, value: 0, layout: scene.layout });
  });
  for (const [key, { element }] of kept) {
    if (keys.includes(key)) continue;
    const name = element.querySelector("textarea")?.name;
    if (isPlaying && !parts.some((part) => "name" in part && part.name === name)) {
      dropDraft(element);
    }
    element.remove();
  }
  kept = new Map(keys.map((key, at) => [key, kept.get(key) ?? create(parts[at])]));

  let [next, question] = [overlay.firstElementChild, ""];
  parts.forEach((part, at) => {
    const { element, mark } = /** @type {Kept} */ (kept.get(keys[at]));
    if (element === next) next = element.nextElementSibling;
    else overlay.insertBefore(element, next);
    place(element, part, scene, placement);
    if (part.shape === "paragraph") question = part.text;
    if (!("name" in part)) return;
    mark?.("value" in part ? part.value : null);
    const labelled = [element, ...element.querySelectorAll("input, textarea")];
    for (const field of labelled) field.ariaLabel = part.caption || question || part.name;
  });

  const first = parts.find((part) => part.shape === "paragraph")?.text ?? "";
  const focused = overlay.querySelector("textarea:focus");
  if (focused) focused.scrollIntoView({ block: "nearest" });
  else if (first !== opening) overlay.scrollTop = 0;
  opening = first;
}
