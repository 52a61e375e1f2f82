// Counts a sequence of slides out in frames, and reports what it has really shown.
// No slide is skipped or shortened: after a stall, the rest come later.

import { afterwards, framesIn, refreshMs } from "./beat.js";
import { microseconds, send } from "../link.js";
import { schedule, soundLeadMs, soundsIn } from "./sound.js";

/** @import { Frame } from "./beat.js" */
/** @import { PageSequence, PageSlide } from "../messages" */

const LOOKAHEAD_FRAMES = 2; // beyond the audio's own lead, in case a frame is missed

/** @param {PageSlide} slide */
function framesOf({ seconds, frames }) {
  return seconds ? Math.max(1, framesIn(1000 * seconds)) : frames ?? Infinity;
}

// Plays one sequence of slides, with their sounds and photodiode flashes.
export class Sequence {
  /**
   * @param {string} key
   * @param {PageSequence} sequence
   */
  constructor(key, { slides, first, waits }) {
    this.key = key;
    this.waits = waits;
    this.slides = slides;
    this.number = first; // of the slide that is up, or is about to be
    this.lengths = slides.map(framesOf);
    /** For each slide, the frames from the beginning of the first to its own. */
    this.starts = [0];
    for (const length of this.lengths) this.starts.push(length + (this.starts.at(-1) ?? 0));
    this.flashed = this.#chooseFlashes();
    /** @type {Frame | undefined} the frame in which the present slide came up */
    this.since = undefined;
    /** @type {Frame | undefined} */
    this.last = undefined;
    this.dropped = 0;
    this.beginsMs = 0;
    this.unsounded = slides.flatMap(({ scene }, number) =>
      number < first ? [] : soundsIn(scene).map((sound) => ({ sound, number }))
    );
    /** @type {(() => void)[]} */
    this.silencers = [];
  }

  get isOver() {
    return this.number === this.slides.length;
  }

  /** @returns {PageSlide | undefined} */
  get slide() {
    return this.since && this.slides[this.number];
  }

  /**
   * Whether the first slide can come up in this frame. Call it every frame until it can.
   * @param {Frame} frame
   */
  canBegin(frame) {
    this.beginsMs = Math.max(this.beginsMs || this.#afterLead(frame), frame.showsMs);
    this.#scheduleSounds(frame);
    return framesIn(this.beginsMs - frame.showsMs) === 0 && !frame.isLate;
  }

  /**
   * Tells whether a slide has come or gone.
   * @param {Frame} frame
   */
  advance(frame) {
    this.#countDrops(frame);
    const shown = this.since && framesIn(frame.showsMs - this.since.showsMs);
    const overdue = shown === undefined ? 0 : shown - this.lengths[this.number];
    // Nobody could tell when a late frame comes on the display, so it counts as dropped. A slide
    // that is too long already also waits for the browser to have caught up.
    const turns = overdue === 0 ? !frame.isLate : overdue > 0 && frame.isSteady;
    if (turns) {
      if (this.since) {
        [this.number, this.dropped] = [this.number + 1, Math.max(this.dropped, overdue)];
      }
      this.since = frame;
      this.#report(frame, this.number);
      if (this.slide && this.slide.flash !== "none") {
        const at_us = microseconds(frame.showsMs);
        send({ type: "coming", sequence: this.key, slide: this.number, at_us });
      }
    }
    this.#scheduleSounds(frame);
    return turns;
  }

  /** @param {Frame} frame the first without it */
  cut(frame) {
    this.silence();
    this.#countDrops(frame);
    if (this.slide) this.#report(frame, null);
  }

  // Sounds that have begun play to their end.
  silence() {
    for (const silence of this.silencers) silence();
  }

  /**
   * For how many frames the patch may be lit from the present slide on. The next flash needs a
   * dark frame before it.
   */
  get flashFrames() {
    if (!this.flashed.has(this.number)) return 0;
    return Math.min(this.lengths[this.number], this.#halfwayToFlash(this.number));
  }

  /** The same, for a flash of the task's own that begins in this frame. @param {Frame} frame */
  framesFreeOfFlashes(frame) {
    const passed = this.since ? framesIn(frame.showsMs - this.since.showsMs) : 0;
    return this.#halfwayToFlash(this.number, passed);
  }

  /** @param {number} number */
  #halfwayToFlash(number, passed = 0) {
    let next = number + 1;
    while (next < this.slides.length && !this.flashed.has(next)) next += 1;
    if (next === this.slides.length) return Infinity;
    return Math.floor((this.starts[next] - this.starts[number] - passed) / 2);
  }

  // Of two marked slides that are only one frame apart, an onset gets the flash, or else the first.
  #chooseFlashes() {
    const flashed = new Set();
    for (const kind of ["onset", "mark"]) {
      this.slides.forEach(({ flash }, number) => {
        const followsOne = flashed.has(number - 1) && this.lengths[number - 1] === 1;
        const leadsOne = flashed.has(number + 1) && this.lengths[number] === 1;
        if (flash === kind && !followsOne && !leadsOne) flashed.add(number);
      });
    }
    return flashed;
  }

  /** @param {Frame} frame */
  #countDrops(frame) {
    if (this.slide && this.last) {
      this.dropped += Math.max(0, framesIn(frame.showsMs - this.last.showsMs) - 1);
    }
    this.last = frame;
  }

  /**
   * The first slide waits if a sound could not keep up with it.
   * @param {Frame} frame
   */
  #afterLead(frame) {
    const soonestMs = Math.min(...this.unsounded.map((sound) => this.#msUntil(sound)));
    const lackingMs = performance.now() + soundLeadMs() - (frame.showsMs + soonestMs);
    return frame.showsMs + refreshMs() * Math.max(0, Math.ceil(lackingMs / refreshMs()));
  }

  /** From the onset of the present slide. @param {Sequence["unsounded"][number]} planned */
  #msUntil({ sound, number }) {
    return refreshMs() * (this.starts[number] - this.starts[this.number]) + 1000 * sound.delay_s;
  }

  /**
   * A sound is scheduled as soon as its slide is up, or before that if it would be too late then.
   * @param {Frame} frame
   */
  #scheduleSounds(frame) {
    const onsetMs = this.since?.showsMs ?? this.beginsMs;
    const horizonMs = frame.showsMs + soundLeadMs() + LOOKAHEAD_FRAMES * refreshMs();
    this.unsounded = this.unsounded.filter((planned) => {
      const atMs = onsetMs + this.#msUntil(planned);
      if (atMs > horizonMs && !(this.since && planned.number <= this.number)) return true;
      this.silencers.push(schedule(planned.sound, atMs, [this.key, planned.number]));
      return false;
    });
  }

  /**
   * @param {Frame} frame
   * @param {number | null} slide
   */
  #report(frame, slide) {
    const length = slide === null ? undefined : this.lengths[slide];
    const frames = length && length < Infinity ? length : null;
    const facts = { sequence: this.key, slide, frames, dropped: this.dropped };
    this.dropped = 0;
    afterwards(frame, () => {
      const times = { at_us: microseconds(frame.showsMs), doubt_us: microseconds(frame.doubtMs) };
      send({ type: "turned", ...facts, refresh_hz: 1000 / refreshMs(), ...times });
    });
  }
}
