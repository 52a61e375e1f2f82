"""The tables that every record has, and the columns that it adds to a task's own."""

from looprig.tables.columns import Column, Role, Table


def _time(name: str, meaning: str) -> Column:
    return Column(name, "number", meaning, "s", Role.TIME)


def _span(name: str, meaning: str) -> Column:
    return Column(name, "number", meaning, "s", Role.SPAN)


TIME = _time("time_s", "When it happened, from the session's start")
ATTEMPT = Column(
    "attempt", "integer", "The row of `trials` that it belongs to; empty between trials"
)
PRACTICE = Column("practice", "truth", "It belongs to the practice")
KIND = Column("kind", "text", "Who played: `human` or `agent`", role=Role.KIND)
ANTICIPATED = Column(
    "anticipated", "truth", "The press that ended it came before its onset on the screen"
)
_ERROR = _span("error_s", "The most that `time_s` can be wrong by")
_FROM, _TO = _time("from_s", "When it began"), _time("to_s", "When it ended")
_SEAT = Column("seat", "integer", "The seat, from 0", role=Role.SEAT)
_SOURCE = Column("source", "text", "Where it came from, such as `board:left`", role=Role.SOURCE)
_INPUT = Column("input", "text", "The name of the control or input")
_VALUE = Column("value", "integer", "1 for down, and 0 for up")
_LATE = Column("late", "truth", "It has had no effect")
_SHAM = Column("sham", "truth", "The person's controller moved nothing, as a model played the seat")
CODE = Column("participant", "text", "Their code")
_SCREEN = Column("screen", "integer", "The number of the page", role=Role.PAGE)

_DISPLAY = Column(
    "display", "integer", "The seat whose own display it is; empty for the main screen"
)
_ONSET_SOURCE = Column(
    "onset_source",
    "text",
    "Who tells the onset: `photodiode` or `microphone`; the page, as `screen` or `speaker`, with "
    "`+lag` if a measured lag is added; `nominal` if there was no screen; or `unseen`",
)
_RESPONSE_TIME = _span(
    "response_time_s",
    "From the onset on this seat's screen; empty before it, across a pause and between trials",
)
DROPPED_FRAMES = Column(
    "dropped_frames", "integer", "Frames that a player's screen missed during its slides"
)

MISSED_OUTPUTS = Column(
    "missed_outputs", "integer", "Outputs that were asked for during it and did not happen, or fell"
)
_WIRED = Column("name", "text", "The task's name for it, if it is wired")
_UNHEARD = Column("late", "truth", "It is the task's, but came outside play, and did not reach it")

DEBRIEFED = Column("debriefed", "truth", "It was played after the group had been debriefed")
OF_TRIALS = (
    Column("attempt", "integer", "Counts the trials begun, from 0, also across a resumption"),
    PRACTICE,
    _time("start_s", "When it began"),
    _time("end_s", "When it ended, or was broken off"),
    Column("completed", "truth", "It has an outcome"),
    Column("gap", "truth", "Inputs that could have mattered were lost during it"),
    Column("paused", "truth", "A pause fell in it"),
    Column("dropout", "truth", "The screen, or a source that held a seat, was away during it"),
    Column("skipped", "truth", "The operator ended it"),
    Column("stand_in", "truth", "A model held a person's seat during it"),
    Column("late_presses", "integer", "Presses made during it that have had no effect"),
    Column("late_samples", "integer", "Readings of a stick that have had no effect"),
    _time(
        "onset_s", "Its marked onset, or else its start, on the screen of the seat that ended it"
    ),
    _ONSET_SOURCE,
    _span(
        "response_time_s",
        "From the onset to the press that ended it; empty across a pause, and for an anticipation",
    ),
)

TABLES = {
    "seats": Table("A stretch in which one source held a seat", (_SEAT, _FROM, _TO, KIND, _SOURCE)),
    "participants": Table(
        "A person's seat",
        (
            _SEAT,
            CODE,
            _SHAM,
            Column("consent", "text", "Their answer to the question of consent: `yes` or `no`"),
            KIND,
        ),
        key=("seat",),
    ),
    "inputs": Table(
        "An edge of a seat's button",
        (
            *(TIME, _ERROR, _SEAT, _INPUT, _VALUE, _LATE, _SHAM, _SOURCE),
            _time("applied_s", "When it reached the task"),
            *(KIND, _RESPONSE_TIME),
        ),
    ),
    "samples": Table(
        "A reading of a seat's stick",
        (
            *(TIME, _ERROR, _SEAT, _INPUT),
            Column("x_counts", "integer", "The raw reading to the right, from 0 to 65,535"),
            Column("y_counts", "integer", "The raw reading upwards, from 0 to 65,535"),
            *(_LATE, _SHAM, KIND),
        ),
    ),
    "seat_answers": Table(
        "An answer to one of the task's controls",
        (
            *(TIME, _ERROR, _SEAT),
            Column("name", "text", "The control's name"),
            Column("value", "any", "The option, the number or the text"),
            *(_LATE, _SHAM, _SOURCE),
            _time("applied_s", "When it reached the task"),
            *(ATTEMPT, KIND, _RESPONSE_TIME),
        ),
    ),
    "agent_decisions": Table(
        "A decision of a slow agent, one that has notes, or one that has missed its step",
        (
            *(TIME, _ERROR, _SEAT, _SOURCE),
            _span("took_s", "From the question to its answer; in a simulation, its `latency_s`"),
            Column("outdated", "truth", "A trial began or ended while the agent was deciding"),
            Column("missed_steps", "integer", "Of a steady rate, the beats that passed meanwhile"),
            Column("notes", "any", "What it has noted, such as a prompt", role=Role.PRIVATE),
            *(ATTEMPT, KIND),
        ),
    ),
    "signals": Table(
        "An edge on an input without a seat",
        (TIME, _ERROR, _SOURCE, _INPUT, _VALUE, _WIRED, _UNHEARD),
    ),
    "channel_samples": Table(
        "A sample of an analog channel, or an encoder's position when that has changed",
        (
            *(TIME, _ERROR, _SOURCE),
            Column("channel", "text", "The board's name for it"),
            Column("value", "number", "In its unit"),
            Column("unit", "text", "As the board's profile gives it"),
            *(_WIRED, _UNHEARD),
        ),
    ),
    "frames": Table(
        "A scene that a screen says it showed; in a group, seats' displays tell only of onsets",
        (
            *(TIME, _ERROR, _SCREEN),
            Column("seq", "integer", "The number of the state that it shows, as in MQTT"),
            _time("drawn_s", "When it was sent"),
            _DISPLAY,
        ),
    ),
    "slides": Table(
        "A slide on one screen. One that was broken off and shown again has a row for each time",
        (
            _time("presented_s", "When the task began its sequence"),
            Column("slide", "integer", "Its place in that sequence, from 0"),
            ATTEMPT,
            Column("mark", "text", "The event that it marks"),
            Column("is_onset", "truth", "Response times run from it, or from its sound"),
            *(_SCREEN, _DISPLAY),
            _span("asked_s", "The duration that was asked for, if that was in seconds"),
            Column(
                "frames_asked", "integer", "What that is on this display; empty for no duration"
            ),
            Column("frames_shown", "integer", "How long it was up; empty if its page was lost"),
            Column("frames_dropped", "integer", "Frames that the page missed while it was up"),
            Column("cut", "truth", "A trial's end, a pause or other slides took it off"),
            _time("onset_s", "When it came up; empty if it never did"),
            _time("offset_s", "When it gave way to the next, or to the task's own scene"),
            _ONSET_SOURCE,
            _time("screen_s", "Its onset, as the page reported it"),
            _span("error_s", "The most that the page's clock, or a stall, can make that wrong by"),
            _time("light_s", "Its onset by photodiode"),
        ),
    ),
    "sound_onsets": Table(
        "A sound that a page has put out",
        (
            _time("onset_s", "When it began"),
            *(_ONSET_SOURCE, ATTEMPT, _SCREEN, _DISPLAY),
            Column("name", "text", "Its file; empty for a tone", role=Role.PRIVATE),
            Column("key", "text", "The key that the task gave it"),
            _time("presented_s", "As in `slides`, if it is a slide's"),
            Column("slide", "integer", "That slide's place in its sequence"),
            _span("delay_s", "How long after its slide or scene it was to begin"),
            _time("speaker_s", "Its onset, as the page reported it, with the output latency"),
            _span("error_s", "The most that the page's clock can make that wrong by"),
            _span("output_latency_s", "From the audio clock to the output, as the browser tells"),
            _time("microphone_s", "Its onset by microphone"),
        ),
    ),
    "events": Table(
        "An event of the task",
        (
            TIME,
            Column("event", "text", "Its name"),
            ATTEMPT,
            _time("screen_s", "Its onset, as the page reported it"),
            _time("light_s", "Its onset by photodiode"),
            Column(
                "slide",
                "integer",
                "The slide that it marks, which came up at `time_s`, or without a screen was due",
            ),
        ),
    ),
    "outputs": Table(
        "What was asked of an output, or what a board did with one by itself",
        (
            _time("time_s", "When it fired, if it did"),
            _ERROR,
            Column("outcome", "text", "`fired`, `expired`, `refused`, `unknown` or `simulated`"),
            _time("asked_s", "When it was asked for"),
            _SOURCE,
            Column("output", "text", "The board's name for the output"),
            Column(
                "event",
                "text",
                "The event that it marks, or its cause: `task`, `reflex`, `sync`, `tried`, "
                "`silence` (a level fell), `restored`, `drop`, `manual` or `flush`",
            ),
            _span("width_s", "How long it is; 0 for a level"),
            Column(
                "ml",
                "number",
                "The liquid that it gave, if it may have fired. For `arm`, the drops that may have "
                "been given untold, since the host or the board was lost",
                "ml",
            ),
            Column("gap", "truth", "A loss of power may have cut it short"),
            _WIRED,
            Column("action", "text", "`pulse`, `reward`, `set`, `code`, `arm` or `disarm`"),
            Column("value", "number", "A level from 0 to 1, or a code; else 1"),
        ),
    ),
    "code_book": Table(
        "A code that `[event_codes]` gives an event, or that the task has sent",
        (
            _SOURCE,
            Column("output", "text", "The board's name for the output"),
            Column("code", "integer", "The number"),
            Column("event", "text", "What it stands for; empty if the task has sent it itself"),
        ),
        key=("source", "output", "code", "event"),
    ),
    "pauses": Table(
        "A pause", (_FROM, _TO, Column("reason", "text", "What it was for", role=Role.SOURCE))
    ),
    "absences": Table("A dropout of a source or of the screen", (_FROM, _TO, _SOURCE)),
    "gaps": Table(
        "A stretch with missing inputs",
        (
            *(_FROM, _TO, _SOURCE),
            Column("stream", "text", "What is missing: `all`, `events`, `samples`, or one input"),
            Column("lost", "integer", "How many; empty if unknown"),
            Column(
                "cause",
                "text",
                "`overflow`, `overrun`, `reboot`, `taken` (by another program), `disconnected`, "
                "`muted` (an input flooded), `missed` (samples were not taken), `clock` (it "
                "stepped, so times are in doubt), `crash`, `interrupted` or `damaged`",
            ),
        ),
    ),
    "commands": Table(
        "A command of the operator's",
        (
            TIME,
            Column("command", "text", "Its name"),
            _SEAT,
            Column("text", "text", "What the operator typed or chose", role=Role.PRIVATE),
            KIND,
        ),
    ),
    "notes": Table(
        "A note of the operator's", (TIME, Column("text", "text", "The note")), is_private=True
    ),
    "closing_answers": Table(
        "A person's last answer to a closing question",
        (
            *(TIME, _SEAT),
            Column("question", "text", "The question's words"),
            Column("answer", "text", "The option that they chose"),
            KIND,
            Column("number", "integer", "The question's number, from 1"),
            Column("debriefed", "truth", "It was given after the debriefing"),
        ),
        key=("seat", "number", "question"),
    ),
    "questionnaire_answers": Table(
        "A page before or after the task that a person has read or answered",
        (
            *(TIME, _SEAT),
            Column("part", "text", "`before` or `after`"),
            Column("page", "integer", "Its number in that part, from 1"),
            Column("name", "text", "Its name in the experiment file"),
            Column("question", "text", "Its words"),
            Column("answer", "any", "Empty for a page of instructions, and if it was skipped"),
            KIND,
        ),
        key=("seat", "part", "page", "question"),
    ),
    "seat_payments": Table(
        "What a person has earned, if the task keeps a score or the experiment has `[payment]`",
        (
            *(_SEAT, CODE),
            Column("score", "number", "The task's last; in a sham seat, the one that was shown"),
            Column("amount", "number", "What `[payment]` makes of it, to a hundredth"),
            Column("currency", "text", "As `[payment]` names it"),
            KIND,
        ),
        key=("seat",),
    ),
    "subject_facts": Table(
        "A subject of whom `[subjects]` or the ledger tells",
        (
            _SEAT,
            Column("species", "text", "Its Latin name"),
            Column("sex", "text", "`F`, `M`, `U` for unknown or `O` for other"),
            Column("born", "text", "The day of birth", role=Role.PRIVATE),
            Column("age_days", "integer", "On the day of the session", "days"),
            Column("weight_g", "number", "The last that had been entered", "g"),
            KIND,
        ),
        key=("seat",),
    ),
    "subject_memory": Table(
        "A key of `stage.memory` as it was recalled, or has changed",
        (
            TIME,
            Column("key", "text", "The key"),
            Column("value", "any", "Its value from then on"),
            Column("change", "text", "`recalled`, `set` or `removed`"),
        ),
    ),
    "task_files": Table(
        "A file that the task has read, or a picture or a sound",
        (
            Column("name", "text", "From the experiment file's folder", role=Role.PRIVATE),
            Column("sha256", "text", "The hash of its content"),
            Column("size", "integer", "Its size", "bytes"),
            Column("archived", "truth", "The record holds its content"),
        ),
        key=("name", "sha256"),
    ),
    "session_phases": Table(
        "The beginning of one of a live session's phases; format 1 has none",
        (
            TIME,
            Column("phase", "text", "Its name, such as `lobby`, `play` or `debriefing`"),
            Column("question", "integer", "The number of a closing question"),
            Column(
                "ending",
                "text",
                "For `review`: `finished`, `ended by the operator`, `ended at its cap of reward` "
                "or `failed`",
            ),
        ),
    ),
    "refusals": Table(
        "A second's count of a remote seat's useless messages",
        (
            *(TIME, _SOURCE),
            Column("reason", "text", "Why they moved nothing"),
            Column("count", "integer", "How many there were"),
        ),
    ),
    "boards": Table(
        "A board's handshake",
        (
            _time("from_s", "When it answered"),
            _SOURCE,
            Column("id", "text", "Its identity", role=Role.PRIVATE),
            Column("firmware", "text", "Its firmware and version"),
            Column("capture", "text", "How it stamps edges"),
            _span("stamp_error_s", "The most that a stamp can be wrong by, on its own clock"),
            Column("calibration", "text", "What it keeps of its stick and valves, as JSON"),
        ),
    ),
    "screens": Table(
        "A page that was opened or changed",
        (
            _time("from_s", "When it reported this"),
            _SCREEN,
            Column("width_px", "integer", "The display's width", "px"),
            Column("height_px", "integer", "The display's height", "px"),
            Column("refresh_hz", "number", "The refresh rate that the page measured", "Hz"),
            Column("browser", "text", "The browser and its version", role=Role.PRIVATE),
            Column("window_width_px", "integer", "The window's width", "px"),
            Column("window_height_px", "integer", "The window's height", "px"),
            Column("has_sound", "truth", "The browser allows it sound"),
            Column("role", "text", "`screen`, `copy`, `phone` or `display`"),
        ),
    ),
    "gaze": Table(
        "A sample of an eye tracker",
        (
            TIME,
            Column("x_px", "number", "To the right, in the scene; empty in a blink", "px"),
            Column("y_px", "number", "Downwards, in the scene; empty in a blink", "px"),
            Column("pupil", "number", "The pupil's size, in the tracker's own unit"),
        ),
    ),
}
