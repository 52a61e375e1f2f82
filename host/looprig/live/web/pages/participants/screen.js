// The participants' main screen, with its keyboard, mouse and gamepads. A copy of it only shows.

import { takeReceipt } from "../scenes/answers.js";
import { keepDisplayOn } from "./awake.js";
import { devices, echo, listenFor } from "./controls.js";
import { reportDisplay } from "./display.js";
import { find, setText } from "../dom.js";
import { connect } from "../link.js";
import { hasSounds, mediaStanding } from "../scenes/media.js";
import { allowSound, hasSound, onSoundAllowed, setNoise, wantsSound } from "../scenes/sound.js";
import { setUpView, showScene } from "../scenes/view.js";
import { loadWords, word } from "../words.js";

/** @import { Draw, Setup, ToPlayers } from "../messages" */

const view = find(".view", HTMLElement);
const hint = find("#hint", HTMLElement);

let standing = "connected";
/** @type {Setup} */
let setup = { type: "setup", buttons: [], sticks: [], noise: 0 };
/** @type {Draw | undefined} */
let newest;

function hintText() {
  if (standing !== "connected") return word(`screen_${standing}`);
  if (mediaStanding().lacks) return word("loading");
  const hasControls = setup.buttons.length + setup.sticks.length > 0;
  const isWaiting = newest?.status === "waiting";
  const needsSound = isWaiting || setup.noise > 0 || wantsSound() || hasSounds();
  if (hasControls && !document.hasFocus()) return word("screen_focus");
  if (needsSound && !hasSound()) return word("screen_sound");
  return "";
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
    showScene(newest = message, cameMs);
    const hasWidgets = message.scene?.shapes.some((shape) => "name" in shape);
    view.style.cursor = setup.sticks.includes("mouse") && !hasWidgets ? "none" : "";
    maskWhileRunning();
  } else if (message.type === "receipt") {
    takeReceipt(message);
  } else if (message.type === "setup") {
    setup = message;
    setUpView(setup);
    loadWords();
    listenFor(setup);
    reportDisplay();
  }
}

let resizing = 0;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(reportDisplay, 500);
});
addEventListener("click", () => {
  // Sound comes first, since asking for the full screen uses the click's permission up.
  allowSound(newest?.status === "waiting" && newest.scene?.layout !== "column");
  document.documentElement.requestFullscreen?.().catch(() => {});
});
addEventListener("keydown", () => hasSound() || allowSound(false));
onSoundAllowed(reportDisplay);
keepDisplayOn();
connect(take, (now) => {
  standing = now;
  maskWhileRunning();
  setText(hint, hintText());
});
