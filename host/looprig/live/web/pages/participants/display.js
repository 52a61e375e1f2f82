// Tells the host what kind of display this page is on.

import { isBeating, refreshMs } from "../scenes/beat.js";
import { send } from "../link.js";
import { hasSound } from "../scenes/sound.js";

const FRAMES = 30; // for which the rate is measured

// Measures the display's size and refresh rate, and names the browser.
async function describeDisplay() {
  for (let frame = 0; frame < FRAMES || !isBeating(); frame++) {
    await new Promise(requestAnimationFrame);
  }
  return {
    width_px: Math.round(screen.width * devicePixelRatio),
    height_px: Math.round(screen.height * devicePixelRatio),
    window_width_px: Math.max(1, Math.round(innerWidth * devicePixelRatio)),
    window_height_px: Math.max(1, Math.round(innerHeight * devicePixelRatio)),
    refresh_hz: Math.round(100_000 / refreshMs()) / 100,
    browser: navigator.userAgent.match(/(Firefox|Edg|\w*Chrome|Version)\/[\d.]+/g)?.at(-1) ?? "",
  };
}

// Sends the display's description, and whether the page can play sound.
export async function reportDisplay() {
  send({ type: "display", ...(await describeDisplay()), has_sound: hasSound() });
}
