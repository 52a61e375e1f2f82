// Fetches and decodes pictures and sounds, which are known by their keys.

const RETRY_MS = 1000;
const MOST_UNANNOUNCED = 300;
const AT_ONCE = 4;

/** @typedef {HTMLImageElement | AudioBuffer} Medium */

/** @type {Map<string, Medium>} */
const decoded = new Map();
/** @type {Map<string, Promise<void>>} */
const loads = new Map();
/** @type {Set<string>} */
const broken = new Set();
/** @type {Set<string>} */
let announced = new Set();
let newestKeys = new Set();

/** @param {Blob} blob */
async function decode(blob) {
  if (blob.type.startsWith("audio")) {
    return new OfflineAudioContext(2, 1, 48_000).decodeAudioData(await blob.arrayBuffer());
  }
  const image = Object.assign(new Image(), { src: URL.createObjectURL(blob) });
  await image.decode();
  return image;
}

/** @param {string} key */
async function fetchAndDecode(key) {
  const address = `media/${key}?${new URLSearchParams({ token: location.hash.slice(1) })}`;
  while (announced.has(key) || newestKeys.has(key)) {
    const response = await fetch(address).catch(() => undefined);
    const blob = response?.ok && (await response.blob().catch(() => undefined));
    if (blob) {
      return decode(blob).then(
        (medium) => void decoded.set(key, medium),
        () => void broken.add(key),
      );
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  loads.delete(key);
}

/** @param {string} key */
function load(key) {
  if (!loads.has(key)) loads.set(key, fetchAndDecode(key));
  return loads.get(key);
}

// A task may make a new array for every scene.
function forgetTheOldest() {
  const passing = [...decoded.keys()].filter((key) => !announced.has(key) && !newestKeys.has(key));
  for (const key of passing.slice(0, -MOST_UNANNOUNCED)) {
    URL.revokeObjectURL(pictureOf(key)?.src ?? "");
    decoded.delete(key);
    loads.delete(key);
  }
}

/**
 * Starts loading media in the background, a few at a time.
 * @param {string[]} keys of all that the session has announced
 */
export function preload(keys) {
  announced = new Set(keys);
  const waiting = [...keys];
  const work = async () => {
    for (let key; (key = waiting.shift());) await load(key);
  };
  for (let worker = 0; worker < AT_ONCE; worker++) work();
}

/**
 * Calls back at once if the page has all that the scenes need, and else when it has.
 * @param {(import("../messages").Scene | null)[]} scenes
 * @param {() => void} onReady
 */
export function whenReady(scenes, onReady) {
  const parts = scenes.flatMap((scene) => (scene ? [...scene.shapes, ...scene.tones] : []));
  const keys = parts.flatMap((part) => ("source" in part ? [part.source] : []));
  const isReady = () => keys.every((key) => decoded.has(key));
  newestKeys = new Set(keys);
  if (isReady()) return onReady();
  forgetTheOldest();
  Promise.all(keys.map(load)).then(() => isReady() && onReady());
}

// Names a missing or broken medium. The host counts the page as absent while there is one.
export function mediaStanding() {
  const unusable = [...broken].find((key) => announced.has(key) || newestKeys.has(key));
  const lacks = unusable ?? [...announced].find((key) => !decoded.has(key)) ?? "";
  return { lacks, is_broken: Boolean(unusable) };
}

// Whether any sound has been loaded.
export const hasSounds = () =>
  [...decoded.values()].some((medium) => medium instanceof AudioBuffer);

/**
 * The decoded picture, if it has been loaded.
 * @param {string} key
 */
export function pictureOf(key) {
  const medium = decoded.get(key);
  return medium instanceof HTMLImageElement ? medium : undefined;
}

/**
 * The decoded sound, if it has been loaded.
 * @param {string} key
 */
export function soundOf(key) {
  const medium = decoded.get(key);
  return medium instanceof AudioBuffer ? medium : undefined;
}
