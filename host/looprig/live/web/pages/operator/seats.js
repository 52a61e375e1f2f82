// The console's table of seats, each with a raster of its presses.

import { give } from "./commands.js";
import { find, setText } from "../dom.js";

/** @import { Command, Picture, PressMark, SeatRow } from "../messages" */

const RASTER_S = 20;
const COLOURS = { human: "#d55e00", agent: "#0072b2", late: "#b9c1ce" };

const body = find("#seats", HTMLTableSectionElement);
/** @type {PressMark[]} */
let presses = [];

// Empties the table and forgets the presses.
export function clearSeats() {
  body.replaceChildren();
  presses = [];
}

/** @param {ParentNode} row */
function partsOf(row) {
  return {
    code: find(".code", HTMLInputElement, row),
    spare: find(".spare", HTMLSelectElement, row),
    answer: find(".answer", HTMLSelectElement, row),
    buttons: [...row.querySelectorAll("button")],
  };
}

/** @param {number} seat */
function addRow(seat) {
  body.append(find("#seat", HTMLTemplateElement).content.cloneNode(true));
  const row = body.rows[seat];
  const { code, spare, answer, buttons } = partsOf(row);
  setText(find(".number", HTMLElement, row), `${seat}`);
  // "edited" marks what is typed or chosen, and has not been taken by the host.
  code.oninput = () => code.classList.add("edited");
  code.onblur = async () => {
    const text = code.value;
    if (!code.classList.contains("edited")) return;
    const isTaken = await give({ command: "code", seat, text });
    if (isTaken && code.value === text) code.classList.replace("edited", "unsaved");
  };
  code.onkeydown = ({ key }) => key === "Enter" ? code.blur() : undefined;
  answer.onchange = () => answer.classList.add("edited");
  // A list changes at every arrow key, so a choice takes effect only with its button.
  for (const button of buttons) {
    const command = /** @type {Command} */ (button.value);
    const list = command === "bind" ? spare : command === "answer" ? answer : undefined;
    button.onclick = async ({ detail: clicks }) => {
      const warning = `Has the person in seat ${seat} withdrawn their consent? That is final.`;
      if (clicks > 1 || (command === "withdraw" && !confirm(warning))) return;
      await give({ command, seat, text: list?.value ?? "" });
      list?.classList.remove("edited");
    };
  }
  return row;
}

/**
 * A list that is open would close if it were made anew.
 * @param {HTMLSelectElement} list
 * @param {string} label
 * @param {string[]} options
 * @param {string} [purpose]
 */
function offer(list, label, options, purpose = "") {
  const key = JSON.stringify([purpose, options]);
  if (list.dataset.key === key) return;
  list.dataset.key = key;
  list.classList.remove("edited");
  list.replaceChildren(new Option(label, ""), ...options.map((name) => new Option(name, name)));
}

/**
 * @param {HTMLTableRowElement} row
 * @param {SeatRow} seat
 * @param {Picture} picture
 */
function showRow(row, seat, { spares, question, headline }) {
  const { code, spare, answer, buttons } = partsOf(row);
  const state = find(".state", HTMLElement, row);
  state.className = `state ${seat.mood}`;
  setText(state, seat.state);
  setText(find(".controller", HTMLElement, row), seat.controller);

  code.hidden = !seat.is_person;
  if (!code.classList.contains("edited") && code.value !== seat.code) code.value = seat.code;
  code.classList.toggle("unsaved", !seat.is_code_saved);

  spare.hidden = !seat.commands.includes("bind");
  offer(spare, "Move to…", spares);
  answer.hidden = !seat.is_person || !question;
  answer.disabled = !seat.commands.includes("answer");
  offer(answer, "No answer", question?.options ?? [], headline);
  if (!answer.classList.contains("edited")) answer.value = seat.answer;

  for (const button of buttons) button.hidden = !seat.commands.some((name) => name === button.value);
  const isChosen = { bind: spare.value, answer: answer.value && answer.value !== seat.answer };
  for (const [command, chosen] of Object.entries(isChosen)) {
    find(`[value=${command}]`, HTMLButtonElement, row).hidden ||= !chosen;
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {PressMark[]} marks
 * @param {number} nowS
 */
function drawRaster(canvas, marks, nowS) {
  canvas.width = canvas.clientWidth;
  const context = canvas.getContext("2d");
  if (!context) return;
  for (const { time_s, kind } of marks) {
    context.fillStyle = COLOURS[kind];
    context.fillRect((canvas.width - 2) * (1 - (nowS - time_s) / RASTER_S), 2, 2, 18);
  }
}

/**
 * Updates each seat's row and raster.
 * @param {Picture} picture
 */
export function showSeats(picture) {
  presses = [...presses, ...picture.presses].filter((mark) => mark.time_s > picture.now_s - RASTER_S);
  picture.seats.forEach((seat, number) => {
    const row = body.rows[number] ?? addRow(number);
    showRow(row, seat, picture);
    const marks = presses.filter((mark) => mark.seat === number);
    drawRaster(find("canvas", HTMLCanvasElement, row), marks, picture.now_s);
  });
}
