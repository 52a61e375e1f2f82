// The page's frame loop. It never idles, since a page that has been idle draws off the beat.

const KEPT = 240; // intervals between frames
const ENOUGH = 12;
const STOPPED_MS = 2000;
const MOST_LATE_IN_A_ROW = 3;
const LEEWAY_MS = 4; // a frame that begins this much later than usual may miss its refresh

/**
 * What is drawn now comes on the display at `showsMs`. If the page stalls, it may be up to
 * `doubtMs` later. Both are final once `afterwards` calls back. A frame `isSteady` if neither it
 * nor the one before it was late.
 * @typedef {{ showsMs: number, doubtMs: number, isLate: boolean, isSteady: boolean }} Frame
 */

/** @type {number[]} */
const intervalsMs = [];
/** @type {((frame: Frame) => void)[]} */
const listeners = [];
/** @type {{ frame: Frame, action: () => void }[]} */
let waiting = [];
/** @type {Frame | undefined} the last, until we know that it has left this thread */
let unconfirmed;
let [periodMs, lastMs, count] = [1000 / 60, 0, 0];
let [usualDelayMs, lateInARow] = [0, 0];
const confirmation = new MessageChannel();

// Missed frames make some intervals too long, and a coarse clock makes each a little wrong.
function measure() {
  const shortMs = [...intervalsMs].sort((a, b) => a - b)[intervalsMs.length >> 2];
  const whole = intervalsMs.filter((ms) => Math.abs(ms - shortMs) <= Math.max(0.15 * shortMs, 1));
  periodMs = Math.max(whole.reduce((sum, ms) => sum + ms) / whole.length, 1);
}

/** @param {number} beatMs */
function nextRefreshAfter(beatMs) {
  return beatMs + periodMs * Math.max(1, Math.ceil((performance.now() - beatMs) / periodMs));
}

/**
 * A stall makes two late frames. After more, we go on, or a busy page would never turn a slide.
 * @param {number} delayMs from the beat to the beginning of its frame
 */
function isLate(delayMs) {
  lateInARow = delayMs > usualDelayMs + LEEWAY_MS ? lateInARow + 1 : 0;
  usualDelayMs += 0.05 * (Math.min(delayMs, periodMs) - usualDelayMs);
  return lateInARow > 0 && lateInARow <= MOST_LATE_IN_A_ROW;
}

/** @param {number} beatMs */
function beat(beatMs) {
  requestAnimationFrame(beat);
  if (lastMs && beatMs > lastMs) intervalsMs[count++ % KEPT] = beatMs - lastMs;
  if (count && (count <= 2 * ENOUGH || count % ENOUGH === 0)) measure();
  lastMs = beatMs;

  const followsALateOne = lateInARow > 0 && lateInARow <= MOST_LATE_IN_A_ROW;
  const late = isLate(performance.now() - beatMs);
  const isSteady = !late && !followsALateOne;
  const frame = {
    showsMs: nextRefreshAfter(beatMs),
    doubtMs: isSteady ? 0 : periodMs,
    isLate: late,
    isSteady,
  };
  confirm();
  const isUp = (/** @type {Frame} */ { showsMs }) => showsMs < frame.showsMs - periodMs / 2;
  const due = waiting.filter((entry) => isUp(entry.frame));
  waiting = waiting.filter((entry) => !isUp(entry.frame));
  for (const { action } of due) action();

  for (const listener of listeners) listener(frame);
  frame.showsMs = nextRefreshAfter(beatMs); // drawing may have taken too long
  if (waiting.at(-1)?.frame === frame) {
    unconfirmed = frame;
    confirmation.port2.postMessage(0);
  }
}

// A message is handled only after the browser has taken the frame over.
function confirm() {
  if (!unconfirmed) return;
  const lateMs = performance.now() - unconfirmed.showsMs;
  unconfirmed.doubtMs = Math.max(unconfirmed.doubtMs, periodMs * Math.ceil(lateMs / periodMs));
  unconfirmed = undefined;
}

/**
 * Registers a listener that is called in every frame.
 * @param {(frame: Frame) => void} listener
 */
export const onEveryFrame = (listener) => listeners.push(listener);

/**
 * Calls back once this frame is on the display.
 * @param {Frame} frame
 * @param {() => void} action
 */
export const afterwards = (frame, action) => waiting.push({ frame, action });

// The measured time between two refreshes of the display.
export const refreshMs = () => periodMs;

/**
 * The nearest whole number of frames.
 * @param {number} ms
 */
export const framesIn = (ms) => Math.round(ms / periodMs);

// A browser stops the loop of a window that is covered, and does not always call that hidden.
export const isBeating = () => count >= ENOUGH && performance.now() - lastMs < STOPPED_MS;

confirmation.port1.onmessage = confirm;
requestAnimationFrame(beat);
