// The console's view of the boards: a plot of each input and channel, and a button for each output.

import { give } from "./commands.js";
import { find, make, setText } from "../dom.js";

/** @import { RigRow, Trace } from "../messages" */

const section = find("#rig", HTMLElement);
const body = find("tbody", HTMLTableSectionElement, section);
const outputs = find("#outputs", HTMLElement);

/** @param {RigRow} row */
const labelOf = ({ board, name, role }) =>
  role && role !== name ? `${role} (${board}.${name})` : `${board}.${name}`;

/** @param {RigRow} row */
function add(row) {
  if (row.trace) {
    const cells = [labelOf(row), "", make("canvas", { height: 30 })];
    body.append(make("tr", {}, ...cells.map((cell) => make("td", {}, cell))));
    return;
  }
  const button = outputs.appendChild(make("button", {}, `Try ${labelOf(row)}`));
  const text = `${row.board}.${row.name}`;
  button.onclick = ({ detail: clicks }) => clicks > 1 || give({ command: "try", text });
}

/**
 * A channel fills the height, however little it has changed.
 * @param {HTMLCanvasElement} canvas
 * @param {Trace} trace
 */
function plot(canvas, { unit, lows, highs }) {
  canvas.width = canvas.clientWidth;
  const context = canvas.getContext("2d");
  if (!context) return;
  const [least, most] = unit === null ? [0, 1] : [Math.min(...lows), Math.max(...highs)];
  const yOf = (/** @type {number} */ value) =>
    (canvas.height - 2) * (1 - (value - least) / (most - least || 1));
  const step = canvas.width / lows.length;
  context.fillStyle = "#0b6bcb";
  lows.forEach((low, at) => {
    context.fillRect(at * step, yOf(highs[at]), step + 0.5, yOf(low) - yOf(highs[at]) + 2);
  });
}

/** @param {Trace} trace */
function valueOf({ unit, latest }) {
  if (unit === null) return latest ? "on" : "off";
  return `${Number(latest.toPrecision(4))} ${unit}`;
}

/**
 * Updates the view. Rows are rebuilt only if the set changes, since that swallows a click.
 * @param {RigRow[]} rows
 */
export function showRig(rows) {
  section.hidden = !rows.length;
  const layout = JSON.stringify(rows.map(labelOf));
  if (section.dataset.layout !== layout) {
    section.dataset.layout = layout;
    body.replaceChildren();
    outputs.replaceChildren();
    rows.forEach(add);
  }
  rows.flatMap(({ trace }) => trace ?? []).forEach((trace, number) => {
    setText(body.rows[number].cells[1], valueOf(trace));
    plot(find("canvas", HTMLCanvasElement, body.rows[number]), trace);
  });
  const buttons = outputs.querySelectorAll("button");
  rows.filter(({ trace }) => !trace).forEach((row, at) => (buttons[at].disabled = !row.can_try));
}
