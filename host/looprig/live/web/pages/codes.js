// The phones' QR codes, for participants to scan. A code fades while its phone is connected.

import { find, make } from "./dom.js";
import { connect } from "./link.js";

const STANDINGS = {
  connected: "Scan the code of your seat",
  lost: "The rig does not answer.",
  ended: "The session is over.",
  replaced: "",
  stale: "These codes were for an earlier session. Open the new ones from the console.",
};

const main = find("main", HTMLElement);
/** @type {Map<number, HTMLElement>} */
const cards = new Map();

/** @param {import("./messages").ToCodes} message */
function take(message) {
  if (message.type === "connected") {
    for (const [seat, card] of cards) card.classList.toggle("taken", message.seats.includes(seat));
    return;
  }
  for (const { seat, url, image } of message.codes) {
    const code = make("img", { src: image, alt: "QR code" });
    cards.set(seat, make("a", { href: url, target: "_blank" }, code, `Seat ${seat}`));
  }
  main.replaceChildren(...cards.values());
}

connect(take, (standing) => {
  find("h1", HTMLElement).textContent = STANDINGS[standing];
  main.style.visibility = standing === "connected" ? "" : "hidden";
});
