// Finds out what kind of display this page is on.

const FRAMES = 31;

export async function describeDisplay() {
  /** @type {number[]} */
  const times = [];
  while (times.length <= FRAMES) times.push(await new Promise(requestAnimationFrame));
  const intervalsMs = times.slice(1).map((time, n) => time - times[n]);
  const medianMs = intervalsMs.sort((a, b) => a - b)[FRAMES >> 1];
  return {
    width_px: Math.round(screen.width * devicePixelRatio),
    height_px: Math.round(screen.height * devicePixelRatio),
    window_width_px: Math.max(1, Math.round(innerWidth * devicePixelRatio)),
    window_height_px: Math.max(1, Math.round(innerHeight * devicePixelRatio)),
    refresh_hz: 1000 / Math.max(medianMs, 1),
    browser: navigator.userAgent.match(/(Firefox|Edg|\w*Chrome|Version)\/[\d.]+/g)?.at(-1) ?? "",
  };
}
