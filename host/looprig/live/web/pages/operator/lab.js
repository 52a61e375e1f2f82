// The lab's page: a card for each rig of each computer, with its commands.

import { give, giveUpWaiting, takeReply } from "./commands.js";
import { find, make, setText } from "../dom.js";
import { connect } from "../link.js";

/** @import { Computer, Overview, RigCard, RigRequest, ToLab } from "../messages" */

const STANDINGS = {
  lost: "The lab does not answer. Its rigs go on by themselves. Start it again to see them.",
  ended: "The lab has closed.",
  stale: "This address is of an earlier start of the lab. Open the one that it has printed.",
  replaced: "",
  connected: "",
};

const main = find("main", HTMLElement);
const status = find("#status", HTMLElement);
const template = find("#rig", HTMLTemplateElement);
const startAll = find("#start-all", HTMLButtonElement);
const stopAll = find("#stop-all", HTMLButtonElement);

/** @type {Map<string, { trouble: HTMLElement, rigs: HTMLElement }>} */
const computers = new Map();
/** @type {Map<string, { section: HTMLElement, card: RigCard, computer: string }>} */
const rigs = new Map();

/**
 * @param {string} key
 * @param {RigRequest["command"]} command
 */
function command(key, command) {
  const rig = rigs.get(key);
  if (!rig) return Promise.resolve(false);
  const subject = find(".subject", HTMLInputElement, rig.section).value;
  return give({ computer: rig.computer, rig: rig.card.name, command, subject });
}

/** @param {string} key */
function newSection(key) {
  const section = find("section", HTMLElement, document.importNode(template.content, true));
  for (const button of section.querySelectorAll("button")) {
    const name = /** @type {RigRequest["command"]} */ (button.dataset.command);
    button.onclick = ({ detail: clicks }) => {
      if (clicks > 1) return; // the second may have met another button
      const { card } = rigs.get(key) ?? {};
      if (name === "stop" && !confirm(`Stop the session in ${card?.name}?`)) return;
      command(key, name);
    };
  }
  return section;
}

/** @param {number} seconds */
function minutes(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

/**
 * What has been typed as the subject stays, until the rig has another.
 * @param {HTMLElement} section
 * @param {RigCard} card
 */
function fill(section, card) {
  const subject = find(".subject", HTMLInputElement, section);
  subject.disabled = !card.commands.includes("start");
  if (subject.disabled || subject.defaultValue !== card.subject) {
    subject.value = subject.defaultValue = card.subject;
  }
  const cost = card.memory_mb &&
    `${card.memory_mb} MB, ${card.processor_percent.toFixed(0)}% of a core`;
  const texts = {
    rig: card.name,
    experiment: card.experiment,
    headline: card.headline,
    troubles: card.troubles.join("\n"),
    trials: card.played_s ? String(card.trials) : "",
    played: card.played_s ? minutes(card.played_s) : "",
    liquid: card.liquid,
    progress: Object.entries(card.progress).map((pair) => pair.join(" ")).join(" · "),
    details: [card.record, cost].filter(Boolean).join("\n"),
  };
  for (const [name, text] of Object.entries(texts)) {
    setText(find(`.${name}`, Element, section), text);
  }
  section.dataset.state = card.state;
  section.ariaLabel = card.name;
  for (const button of section.querySelectorAll("button")) {
    button.hidden = !card.commands.some((name) => name === button.dataset.command);
  }
  const link = find("a", HTMLAnchorElement, section);
  link.hidden = !card.console_url;
  link.href = card.console_url ?? "";
}

/** @param {Computer} computer */
function showComputer({ name, rigs: cards, trouble = "" }) {
  let parts = computers.get(name);
  if (!parts) {
    parts = {
      trouble: make("p", { className: "trouble" }),
      rigs: make("div", { className: "rigs" }),
    };
    computers.set(name, parts);
    main.append(make("h2", {}, name), parts.trouble, parts.rigs);
  }
  setText(parts.trouble, trouble);
  for (const card of cards) {
    const key = `${name}/${card.name}`;
    const section = rigs.get(key)?.section ?? parts.rigs.appendChild(newSection(key));
    rigs.set(key, { section, card, computer: name });
    fill(section, card);
  }
  for (const [key, { section, card, computer }] of rigs) {
    if (computer !== name || cards.includes(card)) continue;
    section.remove();
    rigs.delete(key);
  }
}

/**
 * A rig with an unfinished session is not started along with the others.
 * @param {RigRequest["command"]} name
 */
function takers(name) {
  const isTaken = (/** @type {RigCard} */ { commands }) =>
    commands.includes(name) && !commands.includes("resume");
  return [...rigs].filter(([, { card }]) => isTaken(card)).map(([key]) => key);
}

/** @param {Overview} overview */
function show(overview) {
  setText(find("h1", HTMLElement), `looprig: ${overview.title}`);
  overview.computers.forEach(showComputer);
  const cards = [...rigs.values()].map(({ card }) => card);
  const running = cards.filter(({ state }) => state === "running").length;
  const unwell = cards.filter((card) =>
    ["failed", "silent"].includes(card.state) || card.troubles.length
  );
  const names = unwell.map(({ name }) => name).join(", ");
  setText(status, `${running} of ${cards.length} rigs are running.${names && ` See to ${names}.`}`);
  startAll.disabled = !takers("start").length;
  stopAll.disabled = !takers("stop").length;
}

/**
 * Starts or stops all rigs. Starting ends at the first refusal, so that its message stays visible.
 * @param {"start" | "stop"} name
 */
async function commandAll(name) {
  const keys = takers(name);
  const question = `${name === "start" ? "Start" : "Stop"} ${keys.length} rigs?`;
  if (!confirm(question)) return;
  for (const key of keys) {
    if (!(await command(key, name)) && name === "start") return;
  }
}

startAll.onclick = () => commandAll("start");
stopAll.onclick = () => commandAll("stop");

connect(
  (/** @type {ToLab} */ message) => (message.type === "reply" ? takeReply(message) : show(message)),
  (standing) => {
    document.body.className = standing === "ended" ? "lost" : standing;
    if (standing === "connected") return;
    setText(status, STANDINGS[standing]);
    giveUpWaiting();
  },
);
