// The operator's console. All that it shows comes from the host, and always as text.

import { connect, send } from "./link.js";
import { clearSeats, showSeats } from "./seats.js";

const REFUSAL_MS = 6000;
const CLOSINGS = { lost: "Looking for the rig…", ended: "The session is over." };

const part = (id) => document.getElementById(id);
const clock = (seconds) => new Date(1000 * seconds).toISOString().slice(11, 19);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function describe({ status, hold, missing, seats, question, is_closing }) {
  const waiting = missing.length ? ` Waiting for ${missing.join(", ")}.` : "";
  const people = seats.filter((seat) => seat.is_person);
  const ready = people.filter((seat) => seat.is_ready).length;
  if (status === "ended") return is_closing ? `Closing: ${question?.name ?? "debriefing"}` : "The task is over.";
  if (status === "running") return "Running.";
  if (status === "paused") return `Paused${hold ? ` for ${hold}` : ""}.${waiting}`;
  return hold ? `Lobby: ${ready} of ${people.length} people are ready.${waiting}` : `Starting.${waiting}`;
}

function showPicture(picture) {
  const { status, hold } = picture;
  part("status").textContent = describe(picture);
  part("start").hidden = !(status === "waiting" && hold);
  part("resume").hidden = !(status === "paused" && hold);
  part("pause").hidden = Boolean(hold) || status === "ended";
  part("skip").hidden = status === "waiting" || status === "ended";
  part("skip").disabled = !picture.can_skip;
  part("next").hidden = !picture.is_closing;
  part("reward").hidden = part("flush").hidden = !picture.can_give_drops;
  part("flush").disabled = status === "running";
  part("end").hidden = false;

  const figures = Object.entries({ Played: clock(picture.played_s), ...picture.progress });
  if (picture.reward) figures.push(["Reward", picture.reward]);
  const figure = ([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, `${value}`));
  part("progress").replaceChildren(...figures.map(figure));
  const device = ([name, isWell, details]) => {
    const className = isWell ? "well" : "unwell";
    return element("tr", {}, element("td", { className }, name), element("td", {}, details));
  };
  part("health").replaceChildren(...picture.health.map(device));
  const line = ([timeS, className, text]) =>
    element("li", { className }, element("time", {}, clock(timeS)), text);
  if (picture.lines) part("lines").replaceChildren(...picture.lines.reverse().map(line));
  showSeats(picture);
}

function showSetup({ title, screen_url, copy_url, phones, remote_tokens }) {
  document.querySelector("h1").textContent = `looprig: ${title}`;
  part("screen").href = screen_url;
  part("copy").textContent = copy_url;
  const code = ([seat, href, src]) =>
    element("a", { href, target: "_blank" }, element("img", { src, alt: "QR code" }), `Seat ${seat}`);
  part("phones").replaceChildren(...phones.map(code));
  const token = ([seat, text]) => `Token of remote seat ${seat}: ${text}`;
  part("tokens").textContent = remote_tokens.map(token).join(". ");
  clearSeats();
}

let fading;
function showRefusal({ text }) {
  part("refusal").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => (part("refusal").textContent = ""), REFUSAL_MS);
}

for (const command of ["start", "resume", "pause", "skip", "next", "reward"]) {
  part(command).onclick = () => send({ command });
}
part("flush").onclick = () => confirm("Is the spout clear?") && send({ command: "flush" });
part("end").onclick = () => confirm("End the session now?") && send({ command: "end" });
document.querySelector("form").onsubmit = (event) => {
  event.preventDefault();
  send({ command: "note", text: part("note").value });
  part("note").value = "";
};
connect({ setup: showSetup, picture: showPicture, refusal: showRefusal }, (why) => {
  part("status").textContent = CLOSINGS[why];
  document.querySelectorAll("nav button").forEach((button) => (button.hidden = true));
});
