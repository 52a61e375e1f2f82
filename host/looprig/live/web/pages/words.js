// What a participants' page says by itself, in the session's language.

const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Thaana}\p{Script=Syriac}]/u;

/** @type {Record<string, string | undefined>} */
let words = {};

/**
 * A text runs the way of its first letter.
 * @param {string} text
 */
export const directionOf = (
  text,
) => (RIGHT_TO_LEFT.test(text.match(/\p{L}/u)?.[0] ?? "") ? "rtl" : "ltr");

/**
 * The text for a key, in the session's language.
 * @param {string} key
 * @param {Record<string, unknown>} values each goes in place of its {name}
 */
export function word(key, values = {}) {
  return (words[key] ?? "").replace(/\{(\w+)\}/g, (whole, name) => `${values[name] ?? whole}`);
}

// Without the host, the page keeps the words that it has.
export async function loadWords() {
  words = await fetch("words").then((response) => response.json()).catch(() => words);
  document.documentElement.lang = word("language");
}

await loadWords();
