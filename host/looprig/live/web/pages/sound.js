// Sounds each of a scene's tones and sounds once, and the noise that masks the others' buttons.

import { soundOf } from "./media.js";

/** @import { Scene, Sound, Tone } from "./messages" */

const VOLUME = 0.25;
const RAMP_S = 0.005; // an abrupt start or end would click
const NOISE_RAMP_S = 0.15;

const audio = new AudioContext({ latencyHint: "interactive" });
let sounded = new Set();
/** @type {{ envelope: GainNode, level: number } | undefined} */
let noise;

/** @param {Omit<Tone, "key">} tone */
function sound({ from_hz, to_hz, duration_s }) {
  if (!hasSound()) return; // or all that were missed would sound at the first click
  const start = audio.currentTime;
  const end = start + duration_s;
  const oscillator = new OscillatorNode(audio, { frequency: from_hz });
  const envelope = new GainNode(audio, { gain: 0 });
  oscillator.frequency.setValueAtTime(from_hz, start).linearRampToValueAtTime(to_hz, end);
  envelope.gain.setTargetAtTime(VOLUME, start, RAMP_S).setTargetAtTime(0, end, RAMP_S);
  oscillator.connect(envelope).connect(audio.destination);
  oscillator.start(start);
  oscillator.stop(end + 10 * RAMP_S);
}

/** @param {Sound} sound */
function play({ source, volume }) {
  if (!hasSound()) return;
  const player = new AudioBufferSourceNode(audio, { buffer: soundOf(source) });
  player.connect(new GainNode(audio, { gain: Math.min(volume, 1) })).connect(audio.destination);
  player.start();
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

export const hasSound = () => audio.state === "running";

/**
 * Browsers allow sound only after a click or a key.
 * @param {boolean} withChime which lets the operator hear that it works
 */
export async function allowSound(withChime) {
  await audio.resume();
  if (withChime) sound({ from_hz: 660, to_hz: 660, duration_s: 0.2 });
}

/** @param {Tone | Sound} part */
const keyOf = (part) => ("source" in part ? `${part.key} ${part.source}` : part.key);

/** @param {Scene | null} scene */
export function soundNew(scene) {
  const parts = scene ? [...scene.tones, ...scene.shapes.filter((it) => it.shape === "sound")] : [];
  for (const part of parts.filter((it) => !sounded.has(keyOf(it)))) {
    if ("source" in part) play(part);
    else sound(part);
  }
  sounded = new Set(parts.map(keyOf));
}

/** @param {number} level */
export function setNoise(level) {
  if (level === (noise?.level ?? 0)) return;
  noise ??= startNoise();
  noise.level = level;
  noise.envelope.gain.setTargetAtTime(level, audio.currentTime, NOISE_RAMP_S);
}
