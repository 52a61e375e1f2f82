// Runs a MicroPython UF2 on rp2040js in emulated time. Arguments: the UF2, and the boot ROM.
//
// Each line of input is a request, and gets one line in answer. Times are in microseconds.
//   skip_us, run_us   let the clock jump, and then run; with `until_data`, only until bytes come
//   send              bytes for the board, in hex
//   edges             [[time, pin, level], ...], in any order
//   wires             { output pin: input pin }
//   adc               [x, y] in counts, or "clock": each conversion gives its own time, modulo 4096
//   usb               "suspended" or "awake"
// The answer: { now_us, packets: [[time, "hex"], ...], driven: [[time, pin, level], ...], resets }
//
// rp2040js cannot reset a chip. So when the watchdog fires, a new chip boots with the old one's
// flash, pins and watchdog scratch registers. Its timer goes on from the old one's.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const { ConsoleLogger, LogLevel, Simulator, USBCDC } = createRequire(import.meta.url)("rp2040js");

const FLASH_START = 0x10000000;
const FLASH_SIZE = 2 << 20;
const WATCHDOG = 0x40058;
const SIE_STATUS = 0x50;
const SIE_SUSPENDED = 1 << 4;
const SIE_RESUME = 1 << 11;
const [uf2, rom] = process.argv.slice(2).map((path) => readFileSync(path));

const levels = Array.from({ length: 30 }, (_, pin) => pin < 10); // buttons rest high
let edges = []; // the latest first
let wires = {};
let adc = [2048, 2048];
let unsent = [];
let answer;
let board;

// The emulator's flash cannot be written, so the boot ROM's two routines for that are done here.
function romRoutine(code) {
  let entry = rom.readUInt16LE(0x14);
  while (rom.toString("ascii", entry, entry + 2) !== code) entry += 4;
  return rom.readUInt16LE(entry + 2) - 1; // without the Thumb bit
}
const [ERASE, PROGRAM] = ["RE", "RP"].map(romRoutine);

class Board {
  constructor(flash, startNs) {
    ({ rp2040: this.chip, clock: this.clock } = new Simulator());
    const { chip } = this;
    this.clock.tick(startNs);
    chip.logger = new ConsoleLogger(LogLevel.Error, false);
    chip.loadBootrom(Uint32Array.from({ length: rom.length / 4 }, (_, at) => rom.readUInt32LE(4 * at)));
    chip.flash.set(flash);
    chip.core.PC = FLASH_START;
    this.watchdog = chip.peripherals[WATCHDOG];
    this.watchdog.onWatchdogTrigger = () => {
      this.watchdog.alarm.enable = false; // or it would fire again and again at this instant
      this.mustReset = true;
    };
    this.mustReset = false;
    this.connectPins();
    this.connectUsb();
    this.correctAdc();
    // The emulator would run PIO on wall-clock timers. Here each state machine keeps its own pace.
    this.machines = chip.pio.flatMap((pio) => pio.machines);
    for (const pio of chip.pio) pio.run = () => {};
    for (const machine of this.machines) machine.dueCycle = 0;
    this.cycle = this.pioDueCycle = 0;
  }

  get nowUs() {
    return this.clock.nanos / 1000;
  }

  setLevel(pin, level) {
    if (levels[pin] === level) return;
    levels[pin] = level;
    this.chip.gpio[pin].setInputValue(level);
  }

  connectPins() {
    this.chip.gpio.forEach((pin, number) => {
      pin.setInputValue(levels[number]);
      pin.addListener((state) => {
        answer.driven.push([this.nowUs, number, state < 2 ? state : null]);
        if (number in wires && state < 2) this.setLevel(wires[number], state === 1);
      });
    });
  }

  // The emulator has no USB frames and no suspension. A suspended bus has no frames, and moves nothing.
  connectUsb() {
    const controller = this.chip.usbCtrl;
    this.usb = new USBCDC(controller);
    this.usb.onSerialData = (bytes) => {
      if (bytes.length) answer.packets.push([this.nowUs, Buffer.from(bytes).toString("hex")]);
    };
    this.suspendedUs = null;
    const write = controller.writeUint32.bind(controller);
    controller.writeUint32 = (offset, value) => {
      // As on the chip, writing the bit clears it.
      if (offset === SIE_STATUS) controller.sieStatus &= ~(controller.rawWriteValue & SIE_SUSPENDED);
      write(offset, value);
    };
    Object.defineProperty(controller, "sofFrameNumber", {
      get: () => Math.floor((this.suspendedUs ?? this.nowUs) / 1000),
    });
  }

  setUsb(state) {
    const controller = this.chip.usbCtrl;
    const signal = (bit) => {
      controller.sieStatus |= bit;
      controller.sieStatusUpdated();
    };
    this.suspendedUs = state === "suspended" ? this.nowUs : null;
    if (state === "suspended") this.clock.createAlarm(() => signal(SIE_SUSPENDED)).schedule(3e6);
    else signal(SIE_RESUME);
  }

  // In version 1.4.3, the round robin masks the next channel with the field's shift.
  correctAdc() {
    const converter = this.chip.adc;
    Object.defineProperty(converter, "activeChannel", {
      get: () => (converter.cs >> 12) & 7,
      set: (channel) => (converter.cs = (converter.cs & ~(7 << 12)) | (channel << 12)),
    });
    const convert = converter.onADCRead;
    converter.onADCRead = (channel) => {
      converter.channelValues[channel] = adc === "clock" ? Math.round(this.nowUs) % 4096 : adc[channel];
      convert(channel);
    };
  }

  writeFlash(routine) {
    const { chip } = this;
    const [offset, second, third] = chip.core.registers;
    if (routine === ERASE) chip.flash.fill(0xff, offset, offset + second);
    else for (let at = 0; at < third; at++) chip.flash[offset + at] &= chip.readUint8(second + at);
    chip.core.PC = chip.core.LR - 1;
  }

  stepPio() {
    const { cycle } = this;
    let due = cycle + 64;
    for (const machine of this.machines) {
      if (!machine.enabled) {
        machine.dueCycle = cycle + 64;
        continue;
      }
      while (machine.dueCycle <= cycle) {
        const before = machine.cycles;
        machine.step();
        const divider = (machine.clockDivInt || 65536) + machine.clockDivFrac / 256;
        machine.dueCycle += divider * Math.max(1, machine.cycles - before);
      }
      due = Math.min(due, machine.dueCycle);
    }
    this.pioDueCycle = due;
    for (const pio of this.chip.pio) pio.checkChangedPins();
  }

  run(endNs, untilData) {
    const { chip, clock } = this;
    const { core } = chip;
    const { packets } = answer;
    let edgeNs = 1000 * (edges.at(-1)?.[0] ?? Infinity);
    while (clock.nanos < endNs && !this.mustReset && !(untilData && packets.length)) {
      while (clock.nanos >= edgeNs) {
        const [, pin, level] = edges.pop();
        this.setLevel(pin, Boolean(level));
        edgeNs = 1000 * (edges.at(-1)?.[0] ?? Infinity);
      }
      if (core.PC === ERASE || core.PC === PROGRAM) this.writeFlash(core.PC);
      const cycles = core.waiting ? 32 : core.executeInstruction();
      this.cycle += cycles;
      if (this.cycle >= this.pioDueCycle) this.stepPio();
      clock.tick((cycles * 1e9) / chip.clkSys);
    }
  }

  send() {
    const { usb } = this;
    if (!usb.initialized || this.suspendedUs !== null) return;
    const bytes = unsent.splice(0, 256 - usb.txFIFO.itemCount);
    // Its sendSerialByte would make a packet of the first byte alone.
    for (const byte of bytes.slice(0, -1)) usb.txFIFO.push(byte);
    if (bytes.length) usb.sendSerialByte(bytes.at(-1));
  }
}

function reset() {
  const old = board;
  old.chip.gpio.forEach((pin, number) => {
    if (pin.outputEnable) answer.driven.push([old.nowUs, number, null]);
  });
  board = new Board(old.chip.flash, old.clock.nanos);
  board.watchdog.scratchData.set(old.watchdog.scratchData);
  unsent = [];
  answer.resets += 1;
}

const blank = Buffer.alloc(FLASH_SIZE, 0xff);
for (let block = 0; block < uf2.length; block += 512) {
  const [address, size] = [12, 16].map((field) => uf2.readUInt32LE(block + field));
  uf2.copy(blank, address - FLASH_START, block + 32, block + 32 + size);
}
board = new Board(blank, 0);

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  answer = { packets: [], driven: [], resets: 0 };
  if (request.edges) edges = edges.concat(request.edges).sort((one, other) => other[0] - one[0]);
  if (request.usb) board.setUsb(request.usb);
  wires = request.wires ?? wires;
  for (const [from, to] of Object.entries(request.wires ?? {})) {
    board.setLevel(to, board.chip.gpio[from].outputValue);
  }
  adc = request.adc ?? adc;
  board.clock.tick(1000 * (request.skip_us ?? 0));
  unsent = unsent.concat([...Buffer.from(request.send ?? "", "hex")]);
  board.send();
  board.run(board.clock.nanos + 1000 * request.run_us, request.until_data);
  if (board.mustReset) reset();
  console.log(JSON.stringify({ now_us: board.nowUs, ...answer }));
}
