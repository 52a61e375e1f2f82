// The operator's console. All that it shows comes from the host, and always as text.

import { give, giveUpWaiting, takeReply } from "./commands.js";
import { find, make, setText } from "../dom.js";
import { showHealth } from "./health.js";
import { connect } from "../link.js";
import { whenReady } from "../scenes/media.js";
import { lay } from "../scenes/overlay.js";
import { paint, placementOf } from "../scenes/paint.js";
import { showRig } from "./rig.js";
import { clearSeats, showSeats } from "./seats.js";

/** @import { Command, LogLine, Links, Picture, ToConsole } from "../messages" */

/** The headline and the next step, for when the host cannot give them. */
const STANDINGS = {
  connected: ["Connected.", ""],
  lost: [
    "The rig does not answer.",
    "Look at its terminal. If looprig has ended, run it again with --resume and the record's name.",
  ],
  ended: ["The session is closed.", "Its record is complete. You can close this page."],
  replaced: ["", ""],
  stale: [
    "This console was for an earlier session.",
    "Another has begun, or this one was resumed. Open the address after “Console:” in the terminal.",
  ],
};

/** @param {string} id */
const part = (id) => find(`#${id}`, HTMLElement);
/** @param {number} seconds */
const clock = (seconds) => new Date(1000 * seconds).toISOString().slice(11, 19);
const note = find("#note", HTMLInputElement);
const buttons = [...part("commands").querySelectorAll("button")];
let phase = "lobby";
let isBeingRead = false;

// All that closing the session would lose.
function warningAtClose() {
  const losses = [
    note.value && "Your note has not been added.",
    document.querySelector("#seats .code.edited") && "A code that you typed has not been saved.",
    document.querySelector("#seats .answer:enabled:not([hidden])") &&
      "Consent is missing, so those people's data will be left out.",
  ].filter(Boolean);
  return losses.length ? `${losses.join(" ")} Close all the same?` : "";
}

/**
 * What the operator has to agree to first, if anything.
 * @param {string} command
 */
function warningFor(command) {
  if (command === "flush") return "Is the spout clear?";
  if (command === "debrief") return "Show the debriefing? Any trial after it will be flagged.";
  if (isBeingRead && ["start", "next"].includes(command)) {
    return "Not everyone has finished the pages. Skip the rest of them?";
  }
  const isLeaving = ["next", "end", "close"].includes(command);
  if (isLeaving && document.querySelector("#seats [value=answer]:not([hidden])")) {
    return "You have chosen an answer, but have not clicked Enter beside it. Go on without it?";
  }
  if (command === "close") return warningAtClose();
  if (command !== "end") return "";
  if (isClosing()) return "Skip the rest of the closing?";
  return "End the task now? The closing questions and the debriefing follow, if there are any.";
}

const isClosing = () => ["questionnaire", "questions", "debriefing", "consent"].includes(phase);

/** @param {Picture} picture */
function showPicture(picture) {
  [phase, isBeingRead] = [picture.phase, picture.is_being_read];
  setText(part("status"), picture.headline);
  setText(part("next-step"), picture.next_step);
  for (const step of part("phases").children) {
    step.classList.toggle("now", step.getAttribute("data-phases")?.split(" ").includes(phase));
  }
  for (const button of buttons) {
    button.hidden = !picture.commands.some((name) => name === button.id);
  }
  find("#skip", HTMLButtonElement).disabled = !picture.can_skip;
  setText(part("end"), isClosing() ? "Skip the closing" : "End task");

  const figures = Object.entries({ Played: clock(picture.played_s), ...picture.progress });
  if (picture.reward) figures.push(["Reward", picture.reward]);
  part("progress").replaceChildren(...figures.map(figure));
  whenReady([picture.scene], () => picture.scene && preview(picture.scene));
  part("review").hidden = !(phase === "review" || picture.quality);
  part("quality").replaceChildren(...(picture.quality ?? [["Measuring…", ""]]).map(figure));
  if (picture.lines) part("lines").replaceChildren(...picture.lines.map(line));
  showHealth(picture.health);
  showRig(picture.rig);
  showSeats(picture);
}

/** @param {import("../messages").Scene} scene */
function preview(scene) {
  const placement = placementOf(scene, part("preview"));
  paint(find("#preview canvas", HTMLCanvasElement), scene, placement, 0);
  lay(find("#preview .overlay", HTMLElement), scene, placement);
}

/** @param {unknown[]} pair */
function figure([name, value]) {
  return make("div", {}, make("dt", {}, `${name}`), make("dd", {}, `${value}`));
}

/** @param {LogLine} line */
function line({ time_s, kind, text }) {
  const time = make("time", {}, time_s === null ? "earlier" : clock(time_s));
  return make("li", { className: kind }, time, text);
}

/** @param {Links} links */
function showLinks({ title, screen_url, copy_url, codes_url, phones, remote_tokens }) {
  find("h1", HTMLElement).textContent = `looprig: ${title}`;
  find("#screen", HTMLAnchorElement).href = screen_url;
  find("#codes", HTMLAnchorElement).href = codes_url;
  part("copy").textContent = copy_url;
  part("for-phones").hidden = !phones.length;
  const links = phones.map(({ seat, text }) => make("a", { href: text }, `Seat ${seat}`));
  // A click would open the seat here, and take it from its phone.
  for (const link of links) link.onclick = () => confirm("Play this seat in this browser?");
  part("phones").replaceChildren(...links.map((link) => Object.assign(link, { target: "_blank" })));
  const tokens = remote_tokens.map(({ seat, text }) => `Token of remote seat ${seat}: ${text}`);
  part("tokens").textContent = tokens.join(". ");
  clearSeats();
}

/** @param {ToConsole} message */
function take(message) {
  if (message.type === "picture") showPicture(message);
  else if (message.type === "links") showLinks(message);
  else takeReply(message);
}

for (const button of buttons) {
  // A double click's second half could land on the button that has taken the first one's place.
  button.onclick = ({ detail: clicks }) => {
    const warning = warningFor(button.id);
    if (clicks > 1 || (warning && !confirm(warning))) return;
    give({ command: /** @type {Command} */ (button.id) });
  };
}
find("form:has(#note)", HTMLFormElement).onsubmit = async (event) => {
  event.preventDefault();
  if (note.readOnly) return;
  note.readOnly = true;
  if (await give({ command: "note", text: note.value })) note.value = "";
  note.readOnly = false;
};
connect(take, (standing) => {
  const [headline, nextStep] = STANDINGS[standing];
  setText(part("status"), headline);
  setText(part("next-step"), nextStep);
  document.body.className = standing;
  find("fieldset", HTMLFieldSetElement).disabled = standing !== "connected";
  if (standing === "connected") return;
  for (const button of buttons) button.hidden = true;
  giveUpWaiting();
});
