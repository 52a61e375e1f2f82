// Written by `make generate` from messages.py and console_messages.py.

export type Report = Echo | Button | Moves | Shown | Display;
export type ToPlayers = Setup | Probe | Draw | Taken;
export type ToCodes = Codes | Connected;
export type ToConsole = Links | Picture | Reply;
export type Sent = Echo | Button | Moves | Shown | Display | Request;

export interface Echo {
  type: "echo";
  probe: number;
  received_us: number;
  replied_us: number;
  visible: boolean;
  devices: Array<string>;
  awake_by?: "lock" | "video" | "nothing";
}

export interface Button {
  type: "button";
  code: string;
  down: boolean;
  at_us: number;
}

export interface Moves {
  type: "moves";
  device: string;
  moves: Array<[number, number, number]>;
}

export interface Shown {
  type: "shown";
  number: number;
  at_us: number;
}

export interface Display {
  type: "display";
  width_px: number;
  height_px: number;
  window_width_px: number;
  window_height_px: number;
  refresh_hz: number;
  has_sound: boolean;
  browser: string;
}

export interface Patch {
  corner: string;
  size_px: number;
}

export interface Setup {
  type: "setup";
  buttons: Array<string>;
  sticks: Array<string>;
  noise: number;
  patch?: Patch | null;
  seat?: number | null;
}

export interface Probe {
  type: "probe";
  probe: number;
}

export interface Circle {
  x: number;
  y: number;
  radius: number;
  colour: string;
  line: number;
  velocity_px_s: [number, number];
  shape: "circle";
}

export interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
  colour: string;
  line: number;
  velocity_px_s: [number, number];
  shape: "rectangle";
}

export interface Text {
  x: number;
  y: number;
  text: string;
  size: number;
  colour: string;
  align: "left" | "center" | "right";
  shape: "text";
}

export interface Tone {
  key: string;
  from_hz: number;
  to_hz: number;
  duration_s: number;
}

export interface Scene {
  width: number;
  height: number;
  shapes: Array<Circle | Rectangle | Text>;
  background: string;
  tones: Array<Tone>;
}

export type Status =
  | "waiting"
  | "running"
  | "paused"
  | "ended";

export interface Draw {
  type: "scene";
  number: number;
  scene: Scene;
  flashes: number;
  status: Status;
}

export interface Taken {
  type: "taken";
  code: string;
}

export interface Code {
  seat: number;
  url: string;
  image: string;
}

export interface Codes {
  type: "codes";
  codes: Array<Code>;
}

export interface Connected {
  type: "connected";
  seats: Array<number>;
}

export interface SeatLink {
  seat: number;
  text: string;
}

export interface Links {
  type: "links";
  title: string;
  screen_url: string;
  copy_url: string;
  codes_url: string;
  phones: Array<SeatLink>;
  remote_tokens: Array<SeatLink>;
}

export type Phase =
  | "lobby"
  | "practice"
  | "play"
  | "pause"
  | "break"
  | "questions"
  | "debriefing"
  | "consent"
  | "review"
  | "closed";

export type Command =
  | "start"
  | "pause"
  | "resume"
  | "skip"
  | "end"
  | "next"
  | "answer"
  | "debrief"
  | "close"
  | "note"
  | "code"
  | "withdraw"
  | "hand_over"
  | "hand_back"
  | "bind"
  | "unbind"
  | "excuse"
  | "await"
  | "reward"
  | "flush";

export interface Question {
  text: string;
  options: Array<string>;
}

export interface SeatRow {
  controller: string;
  is_person: boolean;
  has_stand_in: boolean;
  state: string;
  mood: "well" | "waiting" | "unwell";
  code: string;
  is_code_saved: boolean;
  answer: string;
  commands: Array<Command>;
}

export interface HealthRow {
  name: string;
  text: string;
  cure: string;
  command: Command | null;
}

export interface PressMark {
  time_s: number;
  seat: number;
  kind: "human" | "agent" | "late";
}

export interface Line {
  time_s: number | null;
  kind: "news" | "warning" | "note" | "unsaved";
  text: string;
}

export interface Picture {
  type: "picture";
  now_s: number;
  played_s: number;
  status: Status;
  phase: Phase;
  headline: string;
  next_step: string;
  commands: Array<Command>;
  missing: Array<string>;
  can_skip: boolean;
  progress: Record<string, unknown>;
  reward: string;
  scene: Scene | null;
  question: Question | null;
  seats: Array<SeatRow>;
  spares: Array<string>;
  health: Array<HealthRow>;
  presses: Array<PressMark>;
  quality: Array<[string, string]> | null;
  lines?: Array<Line> | null;
}

export interface Reply {
  type: "reply";
  id: number;
  refusal?: string;
}

export interface Request {
  command: Command;
  seat?: number | null;
  text?: string;
  id?: number;
}
