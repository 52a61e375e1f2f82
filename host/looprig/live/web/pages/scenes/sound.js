// Schedules tones and sounds on the audio clock and reports their onsets. It also makes the noise
// that masks the others' buttons.

import { onEveryFrame } from "./beat.js";
import { microseconds, send } from "../link.js";
import { soundOf } from "./media.js";

/** @import { Played, Scene, Sound, Tone } from "../messages" */

const VOLUME = 0.25;
const RAMP_S = 0.005; // an abrupt start or end would click
const NOISE_RAMP_S = 0.15;
const LEAST_LEAD_S = 0.015; // the audio clock that we read may be this far behind the real one
const READINGS = 31;
const MOST_DISAGREEMENT_MS = 500; // between the two ways of reading the audio clock
const INAUDIBLE = 1e-6; // a browser closes an output that has been wholly silent for a while

const audio = new AudioContext({ latencyHint: "interactive" });
/** @type {Map<string, () => void>} the scene's own sounds, each with what calls it off */
let sounded = new Map();
/** @type {{ envelope: GainNode, level: number } | undefined} */
let noise;
/** @type {number[]} readings of the page's clock at the output of the audio clock's zero */
let zerosMs = [];
/** @type {Set<{ startS: number, facts: Omit<Played, "at_us" | "latency_s"> }>} */
const unreported = new Set();
let isWanted = false;

const latencyS = () => audio.baseLatency + (audio.outputLatency || 0);
const earliestS = () => audio.currentTime + Math.max(2 * audio.baseLatency, LEAST_LEAD_S);

const roughZeroMs = () => performance.now() + 1000 * (latencyS() - audio.currentTime);

// One reading is off by up to a buffer's length.
function zeroMs() {
  return [...zerosMs].sort((a, b) => a - b)[zerosMs.length >> 1] ?? roughZeroMs();
}

// The output's own timestamp is the better reading, but in WebKit it can be wrong by as much as the
// page is old. Slides would then wait for their sounds for ever.
function readZeroMs() {
  const { contextTime, performanceTime } = audio.getOutputTimestamp();
  if (!contextTime || !performanceTime) return undefined; // nothing has been played yet
  const [stampedMs, roughMs] = [performanceTime - 1000 * contextTime, roughZeroMs()];
  return Math.abs(stampedMs - roughMs) < MOST_DISAGREEMENT_MS ? stampedMs : roughMs;
}

function readTheClock() {
  const readingMs = readZeroMs();
  if (!hasSound()) zerosMs = [];
  else if (readingMs !== undefined) zerosMs = [...zerosMs.slice(1 - READINGS), readingMs];
  for (const sound of unreported) {
    const atMs = zeroMs() + 1000 * sound.startS;
    if (atMs > performance.now() || audio.currentTime < sound.startS) continue;
    unreported.delete(sound);
    send({ ...sound.facts, latency_s: latencyS(), at_us: microseconds(atMs) });
  }
}

/**
 * @param {Pick<Tone, "from_hz" | "to_hz" | "duration_s">} tone
 * @param {number} start
 */
function startTone({ from_hz, to_hz, duration_s }, start) {
  const end = start + duration_s;
  const oscillator = new OscillatorNode(audio, { frequency: from_hz });
  const envelope = new GainNode(audio, { gain: 0 });
  oscillator.frequency.setValueAtTime(from_hz, start).linearRampToValueAtTime(to_hz, end);
  envelope.gain.setTargetAtTime(VOLUME, start, RAMP_S).setTargetAtTime(0, end, RAMP_S);
  oscillator.connect(envelope).connect(audio.destination);
  oscillator.start(start);
  oscillator.stop(end + 10 * RAMP_S);
  return oscillator;
}

/**
 * @param {Sound} sound
 * @param {number} start
 */
function startSound({ source, volume }, start) {
  const player = new AudioBufferSourceNode(audio, { buffer: soundOf(source) });
  player.connect(new GainNode(audio, { gain: Math.min(volume, 1) })).connect(audio.destination);
  player.start(start);
  return player;
}

// How long before its onset a sound has to be scheduled.
export const soundLeadMs = () => hasSound() ? zeroMs() + 1000 * earliestS() - performance.now() : 0;

/**
 * Has a sound leave the output at a time on the page's clock, or as soon after as it can.
 * Returns what calls it off, unless it has begun.
 * @param {Tone | Sound} part
 * @param {number} atMs
 * @param {[string, number] | null} slide
 */
export function schedule(part, atMs, slide) {
  isWanted = true;
  if (!hasSound()) return () => {}; // or all that were missed would sound at the first click
  const startS = Math.max((atMs - zeroMs()) / 1000, earliestS());
  const node = "source" in part ? startSound(part, startS) : startTone(part, startS);
  const source = "source" in part ? part.source : null;
  const facts = { source, key: String(part.key).slice(0, 100), slide, delay_s: part.delay_s };
  const sound = { startS, facts: { type: /** @type {const} */ ("played"), ...facts } };
  unreported.add(sound);
  return () => {
    if (startS <= earliestS()) return;
    node.stop();
    unreported.delete(sound);
  };
}

function startNoise() {
  const buffer = audio.createBuffer(1, 4 * audio.sampleRate, audio.sampleRate);
  const samples = buffer.getChannelData(0);
  samples.forEach((_, n) => (samples[n] = 2 * Math.random() - 1));
  const source = new AudioBufferSourceNode(audio, { buffer, loop: true });
  const envelope = new GainNode(audio, { gain: 0 });
  source.connect(envelope).connect(audio.destination);
  source.start();
  return { envelope, level: 0 };
}

// Whether any scene has asked for a sound.
export const wantsSound = () => isWanted;

/**
 * Registers a listener for changes of the audio's state.
 * @param {() => void} listener
 */
export const onSoundAllowed = (listener) => audio.addEventListener("statechange", listener);

// Whether the browser lets the page play sound.
export const hasSound = () => audio.state === "running";

/**
 * Browsers allow sound only after a click or a key.
 * @param {boolean} withChime which lets the operator hear that it works
 */
export async function allowSound(withChime) {
  await audio.resume();
  if (withChime) startTone({ from_hz: 660, to_hz: 660, duration_s: 0.2 }, earliestS());
}

/** @param {Tone | Sound} part */
const keyOf = (part) => ("source" in part ? `${part.key} ${part.source}` : part.key);

/**
 * A scene's tones and sounds.
 * @param {Scene | null} scene
 * @returns {(Tone | Sound)[]}
 */
export function soundsIn(scene) {
  return scene ? [...scene.tones, ...scene.shapes.filter((part) => part.shape === "sound")] : [];
}

/**
 * Sounds what is new in a scene, unless its slides do, and calls off what has left it too soon.
 * @param {Scene | null} scene
 * @param {number} onsetMs
 * @param {(Scene | null)[]} slides
 */
export function soundNew(scene, onsetMs, slides) {
  const before = sounded;
  sounded = new Map();
  for (const part of soundsIn(scene)) {
    const key = keyOf(part);
    let callOff = sounded.get(key) ?? before.get(key);
    if (slides.flatMap(soundsIn).some((other) => keyOf(other) === key)) callOff ??= () => {};
    sounded.set(key, callOff ?? schedule(part, onsetMs + 1000 * part.delay_s, null));
  }
  for (const [key, callOff] of before) if (!sounded.has(key)) callOff();
}

/**
 * Fades the masking noise to a level; 0 is silence.
 * @param {number} level
 */
export function setNoise(level) {
  if (level === (noise?.level ?? 0)) return;
  noise ??= startNoise();
  noise.level = level;
  noise.envelope.gain.setTargetAtTime(level, audio.currentTime, NOISE_RAMP_S);
}

const hum = new ConstantSourceNode(audio, { offset: INAUDIBLE });
hum.connect(audio.destination);
hum.start();
onEveryFrame(readTheClock);
if (navigator.userActivation?.hasBeenActive) audio.resume(); // a click may have come before us
