import pytest

from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from tests.support.experiments import KEY_SEAT, board_seats, experiment, game

OUTPUT = '[[outputs]]\nboard = "a"\noutput = "ttl"\n'
WRONG = [
    (game(step_pz=3), "settings.step_pz: unknown key; did you mean 'step_px'?"),
    ("colour = 1\n" + game(), "colour: unknown key; use one of: "),
    (game("[[seats]]\nbuton = 1\n"), "seats[0].buton: unknown key; did you mean 'button'?"),
    (game('[boards.a]\nprot = "x"\n'), "boards.a.prot: unknown key; did you mean 'port'?"),
    (game(board_seats("a", 1, 1)), "seats[1]: seats[0] already has button1 of board a"),
    (game(KEY_SEAT + KEY_SEAT.lower()), "seats[1]: seats[0] already has the key Space"),
    (game(agents=2), "seats: neurongame needs 3 to 256 seats, not 2; add some"),
    (game(KEY_SEAT, agents=256), "not 257; remove some"),
    (game(agents=0), "seats: is missing"),
    (game(model="tomson"), "seats[0]: unknown agent 'tomson'; did you mean 'thompson'?"),
    (game() + "parameters = { gian = 1 }", "seats[0].parameters.gian: unknown key; did you mean"),
    (game().replace("neurongame", "neuron"), "task: no task 'neuron' is installed; did you mean"),
    (game().replace('"test"', '"a/#"'), "rig: may have only letters"),
    (game(step_px=float("nan")), "settings.step_px: must be a finite number"),
    (game(countdown_s=-1), "settings.countdown_s: must be greater than or equal to 0, not -1"),
    (game(batches="3"), "settings.batches: must be a whole number, not '3'"),
    (game(timing="fast"), "settings.timing: must be 'live' or 'lockstep', not 'fast'"),
    (game('[[seats]]\nboard = "b"\nbutton = 0\n'), "seats[0].board: there is no [boards.b]"),
    (game(board_seats("a") + '[[seats]]\nboard = "a"\n'), "seats[0].button: 0 given, but"),
    (game(KEY_SEAT + 'agent = "bayes"\n'), "seats[0]: a seat needs exactly one of"),
    (game(KEY_SEAT + "count = 2\n"), "seats[0].count: is only for seats with agent"),
    (game('[[seats]]\nkey = "Spacebar"\n'), "seats[0].key: unknown key 'Spacebar'"),
    (game("[boards.a]\n"), "boards.a: say where it is"),
    (game(board_seats("a") + '[boards.b]\nport = "a"\n'), "boards.b: boards.a is a too"),
    (game(board_seats("a") + OUTPUT + 'on = "start"\n'), "outputs[0].on: unknown event 'start'"),
    (game(board_seats("a") + OUTPUT), "outputs[0]: an output needs exactly one of"),
    (game(board_seats("a") + OUTPUT + "every_s = [2, 1]\n"), "give the shortest interval first"),
    (game('[photodiode]\nboard = "a"\n'), "photodiode.board: there is no [boards.a]"),
    (game(more="step = 1,5"), "not valid TOML: Expected newline or end of document after a"),
]


@pytest.mark.parametrize(("text", "message"), WRONG, ids=[message[:40] for _, message in WRONG])
def test_wrong_file_is_refused_with_its_name_the_place_and_the_cure(tmp_path, text, message):
    (tmp_path / "e.toml").write_text(text)
    with pytest.raises(InputError) as error:
        Experiment.read(tmp_path / "e.toml")
    assert str(error.value).startswith(f"{tmp_path / 'e.toml'}: ")
    assert message in str(error.value)
    assert "\n" not in str(error.value)


def test_file_saved_by_notepad_reads_the_same(tmp_path):
    (tmp_path / "e.toml").write_text(game(), encoding="utf-8-sig", newline="\r\n")
    assert Experiment.read(tmp_path / "e.toml").document() == experiment(game()).document()


def test_keys_may_be_named_as_they_are_printed():
    seats = '[[seats]]\nkey = "a"\n[[seats]]\nkey = "7"\n[[seats]]\nkey = "arrowup"\n'
    keys = [seat.keys for seat in experiment(game(seats, agents=0)).seats]
    assert keys == [("KeyA",), ("Digit7",), ("ArrowUp",)]


def test_recorded_document_spells_out_the_seed_and_the_defaults_and_reads_back():
    unseeded = experiment(game(board_seats("a", 0) + KEY_SEAT).replace("seed = 7", ""))
    document = unseeded.document()
    assert document["settings"]["target_radius_px"] == 20
    assert document["seats"][2]["parameters"]["gain"] == 5
    again = Experiment.from_document(document, "record")
    assert (again.seed, again.seats, again.settings) == (
        unseeded.seed,
        unseeded.seats,
        unseeded.settings,
    )


def test_non_breaking_space_is_named(tmp_path):
    (tmp_path / "e.toml").write_text('task =\N{NO-BREAK SPACE}"maze"', encoding="utf-8")
    with pytest.raises(InputError, match=r"line 1, column 7.*non-breaking space"):
        Experiment.read(tmp_path / "e.toml")
