// Sends the operator's commands, and shows why one was not carried out.

import { find } from "../dom.js";
import { send } from "../link.js";

/** @import { Request, RigRequest } from "../messages" */

const REFUSAL_MS = 8000;
const NOT_SENT = "The rig does not answer, so that was not done and is not saved.";

const refusal = find("#refusal", HTMLElement);
/** @type {Map<number, (isDone: boolean) => void>} */
const waiting = new Map();
let lastId = 0;
let fading = 0;

/** @param {string} text */
function showRefusal(text) {
  refusal.textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => (refusal.textContent = ""), REFUSAL_MS);
}

/**
 * Sends a command. Resolves to whether the host carried it out.
 * @param {Omit<Request, "id"> | Omit<RigRequest, "id">} request
 * @returns {Promise<boolean>}
 */
export function give(request) {
  const id = ++lastId;
  return new Promise((resolve) => {
    waiting.set(id, resolve);
    if (!send({ ...request, id })) takeReply({ type: "reply", id, refusal: NOT_SENT });
  });
}

/**
 * Settles the command that a reply answers, and shows any refusal.
 * @param {import("../messages").Reply} reply
 */
export function takeReply({ id, refusal = "" }) {
  showRefusal(refusal);
  waiting.get(id)?.(!refusal);
  waiting.delete(id);
}

// Fails every command that still awaits its reply.
export function giveUpWaiting() {
  const refusal = "The rig has not answered, so that may not have been done or saved.";
  for (const id of [...waiting.keys()]) takeReply({ type: "reply", id, refusal });
}
