// Written by `make generate` from the pages' and the lab's messages.

export type Report = Echo | Button | Moves | Respond | Shown | Turned | Coming | Played | Display;
export type ToPlayers = Setup | Probe | Draw | Taken | Receipt;
export type ToCodes = Codes | Connected;
export type ToConsole = Links | Picture | Reply;
export type ToLab = Overview | Reply;
export type Sent = Echo | Button | Moves | Respond | Shown | Turned | Coming | Played | Display | Request | RigRequest;

export interface Echo {
  type: "echo";
  probe: number;
  received_us: number;
  replied_us: number;
  visible: boolean;
  devices: Array<string>;
  awake_by?: "lock" | "video" | "nothing";
  lacks?: string;
  is_broken?: boolean;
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

export interface Respond {
  type: "respond";
  name: string;
  value: boolean | number | string;
  at_us: number;
}

export interface Shown {
  type: "shown";
  number: number;
  at_us: number;
}

export interface Turned {
  type: "turned";
  sequence: string;
  slide: number | null;
  frames: number | null;
  dropped: number;
  refresh_hz: number;
  doubt_us: number;
  at_us: number;
}

export interface Coming {
  type: "coming";
  sequence: string;
  slide: number;
  at_us: number;
}

export interface Played {
  type: "played";
  source: string | null;
  key: string;
  slide: [string, number] | null;
  delay_s: number;
  latency_s: number;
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

export interface Viewing {
  width_cm: number;
  distance_cm: number;
}

export interface Setup {
  type: "setup";
  buttons: Array<string>;
  sticks: Array<string>;
  noise: number;
  patch?: Patch | null;
  seat?: number | null;
  labels?: Array<string>;
  is_moved?: boolean;
  media?: Array<string>;
  viewing?: Viewing | null;
}

export interface Probe {
  type: "probe";
  probe: number;
}

export interface Circle {
  rotation_deg: number;
  opacity: number;
  x: number;
  y: number;
  radius: number;
  colour: string;
  line: number;
  velocity_px_s: [number, number];
  shape: "circle";
}

export interface Rectangle {
  rotation_deg: number;
  opacity: number;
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
  rotation_deg: number;
  opacity: number;
  x: number;
  y: number;
  text: string;
  size: number;
  colour: string;
  align: "left" | "center" | "right";
  shape: "text";
}

export interface Line {
  rotation_deg: number;
  opacity: number;
  points: Array<[number, number]>;
  colour: string;
  line: number;
  shape: "line";
}

export interface Polygon {
  rotation_deg: number;
  opacity: number;
  points: Array<[number, number]>;
  colour: string;
  line: number;
  shape: "polygon";
}

export interface Image {
  rotation_deg: number;
  opacity: number;
  source: string;
  x: number;
  y: number;
  width: number;
  height: number;
  caption: string;
  shape: "image";
}

export interface Paragraph {
  rotation_deg: number;
  opacity: number;
  text: string;
  x: number;
  y: number;
  width: number;
  size: number;
  colour: string;
  align: "start" | "center" | "end";
  height: number;
  shape: "paragraph";
}

export interface Sound {
  source: string;
  key: string | number;
  volume: number;
  rate_hz: number;
  delay_s: number;
  shape: "sound";
}

export interface Choice {
  name: string;
  x: number;
  y: number;
  width: number;
  options: Array<boolean | number | string>;
  caption: string;
  labels: Array<string>;
  value: boolean | number | string | null;
  shape: "choice";
}

export interface Slider {
  name: string;
  x: number;
  y: number;
  width: number;
  low: number;
  high: number;
  step: number;
  caption: string;
  ends: Array<string>;
  value: number | null;
  shape: "slider";
}

export interface TextBox {
  name: string;
  x: number;
  y: number;
  width: number;
  caption: string;
  longest: number;
  lines: number;
  shape: "textbox";
}

export interface Tone {
  key: string;
  from_hz: number;
  to_hz: number;
  duration_s: number;
  delay_s: number;
}

export interface Scene {
  width: number;
  height: number;
  shapes: Array<Circle | Rectangle | Text | Line | Polygon | Image | Paragraph | Sound | Choice | Slider | TextBox>;
  background: string;
  tones: Array<Tone | Sound>;
  layout: "fit" | "degrees" | "column";
}

export type Status =
  | "waiting"
  | "running"
  | "paused"
  | "ended";

export interface PageSlide {
  scene: Scene | null;
  seconds: number | null;
  frames: number | null;
  flash: "none" | "mark" | "onset";
}

export interface PageSequence {
  slides: Array<PageSlide>;
  first: number;
  waits: boolean;
}

export interface Draw {
  type: "scene";
  number: number;
  scene: Scene | null;
  flashes: number;
  status: Status;
  key?: string;
  sequence?: PageSequence | null;
}

export interface Taken {
  type: "taken";
  code: string;
}

export interface Receipt {
  type: "receipt";
  name: string;
  is_taken: boolean;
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
  | "questionnaire"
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
  | "flush"
  | "try";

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

export interface Trace {
  name: string;
  unit: string | null;
  latest: number;
  lows: Array<number>;
  highs: Array<number>;
}

export interface RigRow {
  board: string;
  name: string;
  role: string;
  trace?: Trace | null;
  can_try?: boolean;
}

export interface PressMark {
  time_s: number;
  seat: number;
  kind: "human" | "agent" | "late";
}

export interface LogLine {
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
  is_being_read: boolean;
  can_skip: boolean;
  progress: Record<string, unknown>;
  reward: string;
  scene: Scene | null;
  question: Question | null;
  seats: Array<SeatRow>;
  spares: Array<string>;
  health: Array<HealthRow>;
  rig: Array<RigRow>;
  presses: Array<PressMark>;
  quality: Array<[string, string]> | null;
  lines?: Array<LogLine> | null;
}

export interface Reply {
  type: "reply";
  id: number;
  refusal?: string;
}

export interface RigCard {
  name: string;
  experiment: string;
  subject: string;
  state: "idle" | "starting" | "running" | "stopping" | "silent" | "ended" | "failed";
  headline: string;
  troubles: Array<string>;
  trials: number;
  played_s: number;
  liquid: string;
  progress: Record<string, string>;
  record: string;
  memory_mb: number;
  processor_percent: number;
  commands: Array<"start" | "stop" | "resume">;
  console_url?: string;
}

export interface Computer {
  name: string;
  rigs: Array<RigCard>;
  trouble?: string;
}

export interface Overview {
  type: "overview";
  title: string;
  computers: Array<Computer>;
}

export interface Request {
  command: Command;
  seat?: number | null;
  text?: string;
  id?: number;
}

export interface RigRequest {
  computer: string;
  rig: string;
  command: "start" | "stop" | "resume";
  subject?: string;
  id?: number;
}
