import copy
import json
import random
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import yaml

import playfield
from playfield.cli.main import main
from playfield.config.reading import dump_config, load_config
from playfield.games import presets

EVERYTHING, FLAT = Path(__file__).with_name("everything.yaml"), Path(__file__).with_name("flat.yaml")
SAMPLES = Path(__file__).parents[3] / "shared/samples"
LESSONS = (
    "environment_parameters: {x: {curriculum: [{name: a, value: 1, completion_criteria: %s}, {name: b, value: 2}]}}"
)


@pytest.fixture
def check(in_tmp_path):
    def check(text, *settings):
        Path("my.yaml").write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return playfield.check("my.yaml", settings)

    return check


@pytest.mark.parametrize(
    ("settings", "lines"),
    [
        (
            "{max_steps: 1e5, hyperparameters: {buffer_size: 1000, batch_size: 300, num_epoch: 2}}",
            ["one every 1,000 steps: about 100 in all", "2 epochs of 3 x 300 samples: about 600 gradient steps in all"],
        ),
        (
            "{trainer_type: sac, max_steps: 1e4, hyperparameters: {buffer_init_steps: 2000, steps_per_update: 4}}",
            ["one gradient step every 4 steps from step 2,000: about 2,000 in all"],
        ),
        ("{trainer_type: a2c, max_steps: 2560}", ["about 10 in all", "about 10 gradient steps in all"]),
    ],
)
def test_it_counts_updates_and_gradient_steps(check, settings, lines):
    said = check(f"behaviors: {{A: {settings}}}").explanation["Behavior A"]["updates"]
    assert all(whole.endswith(end) for whole, end in zip(said, lines, strict=False))


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ("hyperparameters: {buffer_size: 512}", "buffer_size (512) is below batch_size (1,024)"),
        ("max_steps: 5000", "max_steps (5,000) is below buffer_size (10,240)"),
        ("{trainer_type: sac, hyperparameters: {buffer_init_steps: 1e6}}", "is below buffer_init_steps"),
        ("hyperparameters: {learning_rate: 0}", "the policy never changes"),
        ("hyperparameters: {epsilon: 0.05}", "epsilon (0.05) will rise"),
        ("self_play: {save_steps: 1e6}", "no snapshot joins"),
        ("reward_signals: {extrinsic: {strength: 0}}", "nothing to learn from"),
        ("reward_signals: {rnd: {encoding_size: 8, network_settings: {num_layers: 1}}}", "encoding_size has no effect"),
        ("reward_signals: {rnd: {network_settings: {memory: {}}}}", "rnd has no use for memory"),
        ("network_settings: {memory_size: 8}", "It belongs at memory.memory_size."),
        ("behavioral_cloning: {demo_path: my.yaml, strength: 0}", "behavioral_cloning has no effect"),
        ("behavioral_cloning: {demo_path: gone.demo}", "there is no demonstration at gone.demo"),
        ("reward_signals: {gail: {demo_path: .}}", "there are no .demo files in ."),
        ("init_path: gone.pt", "there is no model at gone.pt"),
    ],
)
def test_traps_in_a_behavior(check, settings, warning):
    checked = check(f"behaviors:\n  A:\n    {settings}")
    (only,) = checked.warnings
    assert checked.ok
    assert only.startswith("my.yaml, line 3: ")
    assert warning in only


@pytest.mark.parametrize(
    ("section", "warning"),
    [
        (LESSONS % "{behavior: Bal}", "'Bal', which isn't listed. Did you mean 'Ball'?"),
        (LESSONS % "{behavior: Ball, measure: progress, threshold: 1}", "the next lesson never starts"),
        (LESSONS % "{behavior: Ball, min_lesson_length: 1e6}", "the next lesson never starts"),
        ("env_settings: {env_path: gone}", "no Unity build for this system at gone"),
        ("env_settings: {num_envs: 2}", "only one Editor"),
        ("checkpoint_settings: {resume: true, force: true}", "force has no effect"),
        ("checkpoint_settings: {initialize_from: gone}", "there is no run 'gone'"),
    ],
)
def test_traps_in_the_run(check, section, warning):
    (only,) = check(f"behaviors: {{Ball: {{}}}}\n{section}").warnings
    assert only.startswith("my.yaml, line 2: ")
    assert warning in only


def test_errors_hide_no_other_problem_and_cause_none(check):
    checked = check("""
        behaviors:
          A:
            max_stpes: 1
            hyperparameters: {buffer_size: 8, batch_size: 16}
            network_settings: {normalise: true}
            even_checkpoints: true
            keep_checkpoints: 0
          B:
            trainer_type: sca
            hyperparameters: {tau: 0.1}
          C:
            reward_signals: {gail: {}}
    """)
    assert [each["line"] for each in checked.as_data()["errors"]] == [3, 6, 9, 12]
    assert [each["line"] for each in checked.as_data()["warnings"]] == [4, 5]
    assert check("behaviors: {A: {hyperparameters: {batch_size: few, buffer_size: 512}}}").warnings == []


def test_a_game_checks_its_name_and_parameters(check):
    (error,) = check("default_settings: {}\ngame:\n  env: racer\n  parameters:\n    trak: test").errors
    assert error == "my.yaml, line 5: unknown key 'trak'. Did you mean 'track'?"
    assert "Did you mean 'racer'?" in check("default_settings: {}\ngame: {env: raser}").errors[0]
    assert check("default_settings: {}\ngame: {env: unity}").ok


def test_the_command(check, capsys):
    check("behaviors: {A: {max_steps: 5}}")
    assert main(["check", "my.yaml"]) == 0
    assert "PPO, for 5 agent steps" in (said := capsys.readouterr().out)
    assert said.endswith("before its first update.\n1 warning.\n")

    assert main(["check", "my.yaml", "--json", "--set", "max_steps=1e6"]) == 0
    data = json.loads(capsys.readouterr().out)
    assert (data["ok"], data["warnings"], data["config"]["behaviors"]["A"]["max_steps"]) == (True, [], 10**6)

    assert main(["check", "gone.yaml", "--json"]) == 1
    assert "no such file" in json.loads(capsys.readouterr().out)["errors"][0]["message"]

    assert main(["check", str(FLAT), "--modern"]) == 0
    modern = yaml.safe_load(capsys.readouterr().out)
    assert (load_config(modern), modern["behaviors"]["Plain"]) == (load_config(FLAT), {})


def test_presets_have_no_problems(in_tmp_path):
    for name in presets():
        checked = playfield.check(name)
        assert checked.errors == []
        assert [each for each in checked.warnings if "to start from yet" not in each] == []


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs the public sample files")
def test_real_configs_pass_and_survive_being_rewritten(in_tmp_path):
    official, wild = sorted(SAMPLES.glob("official/**/*.yaml")), sorted(SAMPLES.glob("wild/configs/*.yaml"))
    assert len(official) == 39
    for path in official + wild:
        checked = playfield.check(path)
        assert checked.errors == []
        assert path in wild or [each for each in checked.warnings if "no demonstration" not in each] == []
        for text in (checked.modern, dump_config(checked.config)):
            assert load_config(yaml.safe_load(text)) == checked.config, path


def slots(data):
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from slots(data[key])


@pytest.mark.parametrize("path", [EVERYTHING, FLAT])
def test_a_mutated_file_is_reported_on_or_rewritten_faithfully(check, path):
    rng, original = random.Random(0), yaml.safe_load(path.read_bytes())
    if path == FLAT:
        original["curriculum"] = {"Plain": {"thresholds": [1], "parameters": {"a": [1, 2]}}}
        original["parameter_randomization"] = {"b": {"sampler-type": "uniform", "max_value": 2}}
    odd = [None, True, -1, 0, 0.5, "", "sac", "x" * 300, [], [[]], {}, {"x": 1}]
    for _ in range(40):
        document = copy.deepcopy(original)
        (parent, key), (other, other_key) = rng.sample(list(slots(document)), 2)
        value = copy.deepcopy(rng.choice([*odd, other[other_key]]))
        parent[other_key if isinstance(parent, dict) and rng.random() < 0.2 else key] = value
        checked = check(yaml.safe_dump(document))
        assert checked.errors or load_config(yaml.safe_load(checked.modern)) == checked.config, document


def test_checking_needs_no_torch():
    script = "import sys, playfield; sys.exit(not playfield.check('racer').ok or 'torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
