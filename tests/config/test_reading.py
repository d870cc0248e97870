import copy
import random
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from playfield.config.reading import dump_config, load_config, parse_assignment
from playfield.spec.errors import PlayfieldError

EVERYTHING = Path(__file__).with_name("everything.yaml")


@pytest.mark.parametrize(
    ("written", "steps"),
    [("1e6", 10**6), ("5.0e5", 500_000), ("1_000_000", 10**6), ("'2e3'", 2000), ("30.0", 30), ("0100", 100)],
)
def test_spellings_of_a_whole_number(load, written, steps):
    read = load(f"default_settings: {{max_steps: {written}}}").default_settings.max_steps
    assert (read, type(read)) == (steps, int)


def test_names_and_dates_stay_text(load):
    config = load("behaviors: {3: {}, no: {}}\ncheckpoint_settings: {run_id: 2025-01-31}")
    assert (list(config.behaviors), config.checkpoint_settings.run_id) == (["3", "no"], "2025-01-31")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_saved_on_windows(load, encoding):
    config = load(EVERYTHING.read_text(encoding="utf-8").replace("\n", "\r\n").encode(encoding))
    assert config == load_config(EVERYTHING)
    assert config.locate("game.count") == "my.yaml, line 3"


def test_anchors_and_merge_keys(load, caplog):
    text = """
        behaviors:
          A: &a {max_steps: 1, time_horizon: 1}
          B: &b {max_steps: 2, time_horizon: 2, summary_freq: 2}
          C: {max_steps: 3, <<: [*a, *b]}
          D: *a
    """
    config = load(text, "behaviors.D.max_steps=4")
    c = config.behavior("C")
    assert (c.max_steps, c.time_horizon, c.summary_freq) == (3, 1, 2)
    assert (config.behavior("A").max_steps, config.behavior("D").max_steps, caplog.messages) == (1, 4, [])


def test_overrides_reach_every_behavior_or_their_own_section():
    config = load_config(EVERYTHING, ["hyperparameters.learning_rate=5e-3", "game.count=2", "game.count=8"])
    everyone = [config.default_settings, *config.behaviors.values()]
    assert [settings.hyperparameters.learning_rate for settings in everyone] == [5e-3] * 3
    assert config.game.count == 8


def test_overrides_leave_the_callers_mapping_alone():
    document = {"game": {"parameters": {"laps": 1}}}
    config = load_config(document, ["game.parameters.laps=2", "max_steps=9"])
    assert (config.game.parameters, config.behavior("any").max_steps) == ({"laps": 2}, 9)
    assert document == {"game": {"parameters": {"laps": 1}}}


def test_adding_a_signal_keeps_the_default_reward():
    signals = load_config({"behaviors": {"A": None}}, ["reward_signals.rnd.strength=0.1"]).behavior("A").reward_signals
    assert (signals.extrinsic.strength, signals.rnd.strength) == (1, 0.1)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3", 3),
        ("1e-3", 0.001),
        ("'1e-3'", "1e-3"),
        ("false", False),
        ("null", None),
        ("circle-left", "circle-left"),
        ("gym:CartPole-v1", "gym:CartPole-v1"),
        (r"C:\new tracks\lap #2.json", r"C:\new tracks\lap #2.json"),
        ("*.demo", "*.demo"),
        ("a=b", "a=b"),
        ("1:30", "1:30"),
        ("[a, b]", ["a", "b"]),
        ("{laps: 3}", {"laps": 3}),
    ],
)
def test_assignments(text, value):
    assert parse_assignment(f"name={text}") == ("name", value)


@pytest.mark.parametrize("text", ["laps", "=3", "tracks=[a, b"])
def test_malformed_assignments(text):
    with pytest.raises(PlayfieldError, match=r"NAME=VALUE|bracket"):
        parse_assignment(text)


def test_locate(load):
    config = load(EVERYTHING.read_bytes(), "game.parameters.tracks=[oval]")
    assert config.locate("game", "parameters", "grip") == config.locate("game.parameters.grip") == "my.yaml, line 6"
    assert config.locate("game", "parameters", "tracks", 0) == "--set game.parameters.tracks=[oval]"
    assert config.locate("behaviors", "Blue", "trainer_type") == "my.yaml, line 26"
    assert config.locate("behaviors", "Blue", "max_steps") == "my.yaml, line 12"  # inherited
    assert config.locate("behaviors", "Blue", "time_horizon") == ""
    assert config.model_copy().locate("game.env") == "my.yaml, line 2"


def test_a_dump_loads_as_the_same_config(load, caplog):
    awkward = ["1e5", "010", "no", "", "2025-01-31", 1e-7, 1e22, -0.5, 0, (1, 2), {"<<": 1, 2: None}, "é\x85"]
    for config in load_config(EVERYTHING), load_config({}), load_config({"game": {"parameters": {"a": awkward}}}):
        assert load(dump_config(config)) == config
    assert caplog.messages == []


def slots(data):
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from slots(data[key])


def test_mutated_data_gives_a_config_or_our_error(load):
    rng, original = random.Random(0), yaml.safe_load(EVERYTHING.read_bytes())
    odd = [None, True, -1, 0, 0.5, 10**400, float("nan"), float("inf"), "", "sac", [], [[]], {}, {"x": 1}, {1: 2}]
    for attempt in range(400):
        document = copy.deepcopy(original)
        for _ in range(rng.randint(1, 3)):
            (parent, key), (other, other_key) = rng.sample(list(slots(document)), 2)
            value = copy.deepcopy(rng.choice([*odd, other[other_key]]))
            parent[other_key if isinstance(parent, dict) and rng.random() < 0.2 else key] = value
        try:
            config = load_config(document, rng.choice([[], [], ["reward_signals.rnd.gamma=0.5"]]))
        except PlayfieldError:
            continue
        if attempt % 5 == 0:
            assert load(dump_config(config)) == config


def test_mutated_text_gives_a_config_or_our_error(load):
    rng, original = random.Random(0), EVERYTHING.read_bytes()
    pieces = [
        b"",
        b"\t",
        b"\n",
        b"\xff",
        b"\0",
        *b'- : [ } " & *a ? | <<: !!int !!bool !x --- % = "\\U99999999"'.split(),
    ]
    refused = 0
    for _ in range(150):
        at = rng.randrange(len(original))
        try:
            load(original[:at] + rng.choice(pieces) + rng.choice([b"", b" "]) + original[at + rng.randrange(4) :])
        except PlayfieldError:
            refused += 1
    assert 0 < refused < 150


def test_loading_imports_neither_numba_nor_torch():
    script = "import sys, playfield.config.reading; sys.exit(bool({'numba', 'torch'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", script], check=True)
