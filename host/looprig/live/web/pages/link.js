// A page's socket to the host. It finds the host again by itself, and notices when it falls silent.

const RECONNECT_MS = 500;
const LOOK_MS = 250; // looks are counted, not timed, so that a frozen page blames no host
const SILENT_LOOKS = 6;
const HOPELESS_LOOKS = 24;
const SESSION_ENDED = 1000; // the code of a closing that was meant
const REPLACED = 4000;

/**
 * "stale" is a link whose token the host does not know, since it belongs to an earlier session.
 * @typedef {"connected" | "lost" | "ended" | "replaced" | "stale"} Standing
 */

/** @type {WebSocket | undefined} */
let socket;

/**
 * Converts milliseconds to whole microseconds.
 * @param {number} ms
 */
export const microseconds = (ms) => Math.round(ms * 1000);

/**
 * Sends a message to the host. Returns false if the socket is not open.
 * @param {import("./messages").Sent} message
 */
export function send(message) {
  if (socket?.readyState !== WebSocket.OPEN) return false;
  socket.send(JSON.stringify(message));
  return true;
}

// By this the host tells a phone that has come back from one that is new.
function tab() {
  const name = sessionStorage.getItem("tab") ?? Math.random().toString(36).slice(2);
  sessionStorage.setItem("tab", name);
  return name;
}

// Reloads the page under a new tab id, so that the host sees a new page.
export function reloadAsNewTab() {
  sessionStorage.removeItem("tab");
  location.reload();
}

/**
 * Connects to the host, and reconnects as needed. `onMessage` also gets the time of arrival.
 * @template M
 * @param {(message: M, cameMs: number) => void} onMessage
 * @param {(standing: Standing) => void} onStanding
 */
export function connect(onMessage, onStanding) {
  const query = new URLSearchParams({ token: location.hash.slice(1), tab: tab() });
  const address = new URL(`socket?${query}`, location.href).href;
  /** @type {Standing | undefined} */
  let standing;
  let silentLooks = 0;

  /** @param {Standing} now */
  function stand(now) {
    if (now !== standing) onStanding((standing = now));
  }

  // A socket does not tell why it could not be opened. A plain request does.
  async function findOutWhy() {
    const response = await fetch(address).catch(() => undefined);
    if (standing === "connected") return;
    if (response?.status === 403) stand("stale");
    else if (standing === undefined) stand("lost");
  }

  function open() {
    const opened = (socket = new WebSocket(address.replace(/^http/, "ws")));
    let wasOpen = false;
    silentLooks = 0;
    opened.onopen = () => (wasOpen = true);
    opened.onmessage = ({ data }) => {
      const cameMs = performance.now();
      silentLooks = 0;
      stand("connected");
      onMessage(JSON.parse(data), cameMs);
    };
    opened.onclose = ({ code }) => {
      socket = undefined;
      if (code === REPLACED) return stand("replaced");
      if (wasOpen) stand(code === SESSION_ENDED ? "ended" : "lost");
      else findOutWhy();
      setTimeout(open, RECONNECT_MS);
    };
  }

  // Without a network, a socket can take minutes to admit that it is closed.
  function look() {
    if (!socket) return;
    silentLooks += 1;
    if (silentLooks === SILENT_LOOKS && (standing ?? "connected") === "connected") stand("lost");
    if (silentLooks < HOPELESS_LOOKS) return;
    socket.onclose = socket.onmessage = null;
    socket.close();
    open();
  }

  addEventListener("hashchange", reloadAsNewTab);
  setInterval(look, LOOK_MS);
  open();
}
