// The console's table of all that the session needs, with the cure for each trouble.

import { give } from "./commands.js";
import { find, make, setText } from "../dom.js";

/** @import { HealthRow } from "../messages" */

const body = find("#health", HTMLTableSectionElement);

/** @param {HealthRow} health */
function addRow({ name, command }) {
  const details = make("td", {}, make("span", {}), make("div", { className: "cure" }));
  const row = make("tr", {}, make("td", { className: "name" }, name), details);
  const action = row.appendChild(make("td", { className: "actions" }));
  if (command) {
    const label = command === "excuse" ? "Go on without" : "Wait for it";
    const button = action.appendChild(make("button", {}, label));
    button.onclick = ({ detail: clicks }) => clicks > 1 || give({ command, text: name });
  }
  body.append(row);
}

/**
 * Updates the table. Rows are rebuilt only if the set changes, since that swallows a click.
 * @param {HealthRow[]} rows
 */
export function showHealth(rows) {
  const layout = JSON.stringify(rows.map(({ name, command }) => [name, command]));
  if (body.dataset.layout !== layout) {
    body.dataset.layout = layout;
    body.replaceChildren();
    rows.forEach(addRow);
  }
  rows.forEach(({ text, cure }, number) => {
    const row = body.rows[number];
    find(".name", HTMLElement, row).className = `name ${cure ? "unwell" : "well"}`;
    setText(find("span", HTMLElement, row), text);
    setText(find(".cure", HTMLElement, row), cure);
  });
}
