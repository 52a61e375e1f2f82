"""The example of a language model, against a stand-in for an OpenAI-style server."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import looprig
from looprig.record.format.reader import Record
from tests.support.examples import copied

KEY = "sk-not-for-the-record"


class Model(BaseHTTPRequestHandler):
    """Gives half, but only when it is asked again. Like the real one, it repeats a wrong key."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt, key = request["messages"][0]["content"], self.headers["Authorization"]
        is_right = (self.path, key) == ("/v1/chat/completions", f"Bearer {KEY}")
        half = int(re.search(r"\d+", prompt)[0]) // 2
        reply = f"I give {half}." if prompt in self.server.prompts else "Either 1 or 2."
        self.server.prompts.append(prompt)
        body = {"choices": [{"message": {"content": reply}}]} if is_right else {"error": key}
        self.send_response(200 if is_right else 401)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def prompts(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.prompts = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        where = f'url = "http://127.0.0.1:{server.server_port}/v1", model = "m"'
        model = f'{{ agent = "language_model:LanguageModel", parameters = {{ {where} }} }}'
        seats = f'{model}, {{ agent = "public_goods:Giver", count = 3 }}'
        copied("public_goods", tmp_path, seats, "seed = 1\nsettings.rounds = 2")
        yield server.prompts
        server.shutdown()


def test_prompts_and_replies_are_recorded_and_the_key_is_not(lab, cli, prompts, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    lab.run("run", "public_goods.toml", "--out", "s.mcap", "--headless", "--web-port", 0)
    s = looprig.load("s.mcap")
    gifts = s.tables["gifts"].query("seat == 0")
    assert gifts.given.tolist() == (gifts.endowment // 2).tolist()
    notes = [it for it in s.tables["agent_decisions"].notes if it]
    assert [it["prompt"] for it in notes] == prompts
    assert [it["reply"] for it in notes[1::2]] == [f"I give {it}." for it in gifts.given]
    record = Record(lab.folder / "s.mcap")
    assert KEY not in repr([record.header, *record])
    cli("replay", "s.mcap", "--verify", "--task", "public_goods:PublicGoods")
    assert len(prompts) == 4
    cli("export", "s.mcap", "--to", "shared", "--share")
    assert not any("127.0.0.1" in it.read_text() for it in (lab.folder / "shared").iterdir())


def test_refusal_does_not_tell_the_key(cli, prompts, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong")
    told = cli.refusal("simulate", "public_goods.toml", "--out", "s.mcap")
    assert ("status 401" in told, "sk-wrong" in told, len(prompts)) == (True, False, 5)
