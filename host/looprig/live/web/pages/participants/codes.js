// The phones' QR codes, for participants to scan. A code fades while its phone is connected.

import { find, make } from "../dom.js";
import { connect } from "../link.js";
import { loadWords, word } from "../words.js";

const main = find("main", HTMLElement);
/** @type {Map<number, HTMLElement>} */
const cards = new Map();

/** @param {import("../messages").ToCodes} message */
function take(message) {
  if (message.type === "connected") {
    for (const [seat, card] of cards) card.classList.toggle("taken", message.seats.includes(seat));
    return;
  }
  for (const { seat, url, image } of message.codes) {
    const code = make("img", { src: image, alt: "QR" });
    cards.set(seat, make("a", { href: url, target: "_blank" }, code, word("seat", { seat })));
  }
  main.replaceChildren(...cards.values());
}

find("h1", HTMLElement).textContent = word("looking");
connect(take, async (standing) => {
  main.style.visibility = standing === "connected" ? "" : "hidden";
  if (standing === "connected") await loadWords();
  find("h1", HTMLElement).textContent = word(`codes_${standing}`);
});
