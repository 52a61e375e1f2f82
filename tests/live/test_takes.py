"""A study's group whose session goes wrong: false starts, crashes and second takes."""

import looprig
from tests.support.experiments import KEY_SEAT, game
from tests.support.pages import close, command, open_page, picture
from tests.support.processes import eventually

STUDY = """[session]
lobby = true
[closing]
option_s = 60
questions = [{ text = "Any models?", options = ["none", "some"] }]
consent = "May we?"
[study]
groups = 1
measure = "success_rate"
[conditions]
only = {}
"""


def test_false_start_crash_in_the_closing_and_second_take(lab, browser):
    text = game(KEY_SEAT, more=STUDY, batches=1, trials_per_batch=1, trial_limit_s=1.0)
    lab.write("s.toml", text.replace("success_rate", "sucess_rate"))
    lab.run("study", "plan", "s.toml", status=2).says("did you mean 'success_rate'")
    lab.write("s.toml", text)
    lab.run("study", "plan", "s.toml")

    def run(*options):
        session = lab.start("run", "s.toml", "--group", 1, "--web-port", 0, *options)
        open_page(browser, session.url)
        picture(session, lambda it: "clock within" in str(it["health"]) and not it["missing"])
        return session

    def asks(session, name):
        picture(session, lambda it: it["question"] and it["question"]["text"] == name)

    assert run().interrupt() == 0  # in the lobby, which does not count
    crashing = run()
    command(crashing, "start")
    asks(crashing, "Any models?")
    command(crashing, "answer", seat=0, text="some")
    eventually(lambda: not command(crashing, "next"))
    asks(crashing, "May we?")

    def is_stored():
        s = looprig.load(lab.folder / "data/s-g01-2.mcap")
        return "consent" in set(s.session_phases.phase) and not s.trials.gap.any()

    eventually(is_stored)
    crashing.kill()
    crashing.wait()

    resumed = run("--resume", "data/s-g01-2.mcap")
    asks(resumed, "May we?")
    command(resumed, "answer", seat=0, text="no")
    eventually(lambda: not command(resumed, "next"))
    assert close(resumed) == 0
    lab.run("run", "s.toml", "--group", 1, status=2).says("group 1 has been run")
    again = run("--again")
    assert picture(again)["seats"][0]["code"] == "g01t2s0"
    assert again.interrupt() == 0

    refusal = lab.run("export", "data", "--to", "tables", status=2)
    refusal.says("s-g01.mcap: left out: it never left the lobby")
    refusal.says("s-g01-2.mcap: left out: it has nobody who has agreed")
    last = looprig.load(lab.folder / "data/s-g01-3.mcap")
    assert (last.closing_answers.answer.item(), last.participants.consent.item()) == ("some", "no")
