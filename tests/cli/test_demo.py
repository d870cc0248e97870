import json
import subprocess
import sys
from pathlib import Path

import pytest
from demonstrations import EVERYTHING, contents, made_up
from runs import train_tiny

from playfield.cli.main import main
from playfield.formats.demo_writing import write_demo
from playfield.formats.demos import read_demos
from playfield.spec.behavior import ActionSpec, BehaviorSpec
from playfield.spec.demonstration import join

SHOWN = made_up(rows=60)


@pytest.fixture(autouse=True)
def _shown(in_tmp_path):
    write_demo(Path("shown.demo"), SHOWN)


def demo(words):
    return main(["demo", *words.split()])


def test_the_scripted_racer_is_as_good_as_the_original_demonstration(capsys):
    assert demo("record scripted --env racer -o racer.demo") == 0
    assert "65 (65 finished)" in capsys.readouterr().out
    demo("info racer.demo --json")
    info = json.loads(capsys.readouterr().out)
    assert (info["behavior"], info["episodes"], info["pairing"]) == ("Racer", 65, "lagged")
    assert info["records"] == info["steps"] + 65
    assert info["reward_mean"] >= 264
    assert info["sensors"] == [{"name": "rays", "kind": "vector", "shape": [405]}]
    assert info["actions"] == {"continuous": 0, "branches": [11, 11]}


def test_a_model_is_recorded_with_the_parameters_it_trained_with():
    run = train_tiny("max_steps=512")
    assert demo(f"record {run.folder} -o racer.demo --episodes 2 --param track=straight --noise 0.1") == 0
    shown = read_demos(Path("racer.demo"))
    assert (shown.finished().tolist(), shown.spec.sensors[0].stack) == ([True, True], 1)


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("--episodes 2:4", [2, 3]),
        ("--episodes :1", [0]),
        ("--finished", SHOWN.finished().nonzero()[0]),
        (
            "--episodes 3: --min-reward 1",
            [i for i, reward in enumerate(SHOWN.episode_rewards()) if i > 2 and reward > 1],
        ),
    ],
)
def test_trim_keeps_the_chosen_episodes(options, kept):
    assert demo(f"trim shown.demo -o less.demo {options}") == 0
    assert contents(read_demos(Path("less.demo"))) == contents(SHOWN.select(kept))


def test_merge_may_replace_one_of_its_inputs_when_forced():
    write_demo(Path("more/other.demo"), made_up(1))
    assert demo("merge shown.demo more -o shown.demo --force") == 0
    assert contents(read_demos(Path("shown.demo"))) == contents(join([SHOWN, made_up(1)]))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("record scripted --env racer -o shown.demo", "already exists"),
        ("trim shown.demo -o shown.demo", "already exists"),
        ("merge shown.demo -o shown.demo", "already exists"),
        ("merge shown.demo -o new.txt", "must end in .demo"),
        ("merge shown.demo other.demo -o new.demo", "actions: it has 2 continuous, branches [], but shown.demo has 1"),
        ("trim shown.demo -o new.demo --min-reward 1000", "leaves none"),
        ("record scripted -o new.demo", "--env"),
        ("record scripted --env racer -o new.demo --noise 5", "from 0 to 1"),
        ("record scripted --env racer -o new.demo --episodes 0", "from 1 to"),
        ("record scripted --env racer -o new.demo --behavior racr", "Did you mean 'Racer'"),
        ("info .", "is a folder"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(words, message, capsys):
    write_demo(Path("other.demo"), made_up(spec=BehaviorSpec(EVERYTHING.sensors, ActionSpec(2))))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert demo(words) == 1
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_only_recording_imports_torch():
    program = """
import sys
from playfield.cli.main import main
for words in ("info shown.demo", "trim shown.demo -o less.demo", "merge shown.demo less.demo -o more.demo"):
    assert main(["demo", *words.split()]) == 0
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
