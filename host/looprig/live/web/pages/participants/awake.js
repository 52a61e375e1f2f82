// Keeps the display on. Browsers give a wake lock only over HTTPS and on the rig's own computer.
// Elsewhere the page plays a video that nobody sees, since that keeps a display on too.

import { make } from "../dom.js";

const FRAME_MS = 1000;

/** @type {WakeLockSentinel | undefined} */
let lock;
/** @type {HTMLVideoElement | undefined} */
let video;

/**
 * What is keeping the display on.
 * @returns {"lock" | "video" | "nothing"}
 */
export function awakeBy() {
  if (lock && !lock.released) return "lock";
  return video && !video.paused ? "video" : "nothing";
}

// Chromium heeds only a video that fills much of the window, and Safari only one with sound.
function makeVideo() {
  const canvas = make("canvas", { width: 16, height: 16 });
  const drawFrame = () => canvas.getContext("2d")?.fillRect(0, 0, 16, 16);
  const stream = canvas.captureStream();
  const audio = new AudioContext();
  const sink = audio.createMediaStreamDestination();
  const silence = new ConstantSourceNode(audio, { offset: 0 });
  silence.connect(sink);
  silence.start();
  stream.addTrack(sink.stream.getAudioTracks()[0]);
  drawFrame();
  setInterval(drawFrame, FRAME_MS);
  return document.body.appendChild(make("video", { srcObject: stream, playsInline: true }));
}

/** @param {boolean} isTouched a video with sound can only be started by a touch, a click or a key */
async function stayAwake(isTouched) {
  if (awakeBy() !== "nothing" || document.hidden) return;
  // The browser may refuse the lock, as on low battery.
  if (navigator.wakeLock) lock = await navigator.wakeLock.request("screen").catch(() => undefined);
  if (!lock && isTouched) video ??= makeVideo();
  if (!lock) await video?.play().catch(() => {});
}

// Keeps the display on from now on, trying again at each touch or key.
export function keepDisplayOn() {
  addEventListener("visibilitychange", () => stayAwake(false)); // a hidden page loses its lock
  for (const touch of ["pointerup", "keydown"]) addEventListener(touch, () => stayAwake(true));
  stayAwake(false);
}
