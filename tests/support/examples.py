"""The examples, copied to where a test may change them."""

import re
import shutil
import tomllib

from looprig.experiment.experiment import Experiment
from tests.support.manual import ROOT

EXAMPLES = ROOT / "examples"
NAMES = ("tracking", "public_goods", "pictures", "stop_signal")


def copied(name, folder, seats=None, more=""):
    """Returns the experiment file. `seats` and `more` replace its line of seats."""
    shutil.copytree(EXAMPLES / name, folder, dirs_exist_ok=True)
    path = folder / f"{name}.toml"
    text = path.read_text()
    if seats:
        text = re.sub(r"(?m)^seats = .*$", lambda _: f"seats = [{seats}]\n{more}", text)
    path.write_text(text)
    return path


def example(name, **changes):
    document = tomllib.loads((EXAMPLES / name / f"{name}.toml").read_text())
    document = {"seed": 5} | document | changes
    return Experiment.from_document(document, "e.toml", folder=EXAMPLES / name)
