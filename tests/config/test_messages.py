from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from playfield.config.reading import load_config, validate
from playfield.spec.errors import PlayfieldError


def test_all_problems_come_at_once_in_line_order(refusal):
    assert refusal("""
        behaviors:
          A:
            hidden_units: 64
            max_steps: true
            hyperparameters:
              learning_rte: 0.1
              tau: 0.1
              optimizer: moun
            reward_signals:
              gail: {strength: 1}
        game: {count: 0}
    """).splitlines() == [
        "my.yaml, line 3: unknown key 'hidden_units' in a behavior. It belongs at network_settings.hidden_units.",
        "my.yaml, line 4: max_steps must be a whole number, not true.",
        "my.yaml, line 6: unknown key 'learning_rte' in hyperparameters. Did you mean 'learning_rate'?",
        "my.yaml, line 7: unknown key 'tau' in hyperparameters. It belongs to trainer_type sac.",
        "my.yaml, line 8: optimizer must be 'adam' or 'muon', not 'moun'. Did you mean 'muon'?",
        "my.yaml, line 10: 'demo_path' is missing from gail.",
        "my.yaml, line 11: count must be at least 1, not 0.",
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("max_steps: 1.5", "max_steps must be a whole number, not 1.5."),
        ("max_steps: ", "max_steps must be a whole number, not null."),
        ("threaded: maybe", "threaded must be true or false, not 'maybe'."),
        ("hyperparameters: {beta: .nan}", "beta must be a number, not nan."),
        ("network_settings: {action_range: 0}", "action_range must be more than 0, not 0."),
        ("network_settings: {action_range: [1, 0]}", "item 2 of action_range must be more than 0, not 0."),
        ("hyperparameters: {lambd: 95}", "lambd must be at most 1, not 95."),
        ("hyperparameters: [1]", "hyperparameters must be a section of 'key: value' lines, not [1]."),
        ("hyperparameters: beta:0.1", "not 'beta:0.1'. Put a space after the colon."),
        ("hyperparameters: {max_steps: 1}", "It belongs directly in a behavior."),
        ("use_recurrent: true", "A memory section in network_settings turns memory on."),
        ("env_settings: {}", "It belongs at the top level."),
        ("{trainer_type: sca, hyperparameters: {tau: 1}}", "not 'sca'. Did you mean 'sac'?"),
        ("{trainer_type: poca, hyperparameters: {shared_critic: true}}", "works only with trainer_type ppo or a2c."),
        ("network_settings: {memory: {memory_size: 3}}", "memory_size must be even, not 3."),
        ("network_settings: {memory: {sequence_length: 2000}}", "(2000) must not exceed batch_size (1024)."),
        ("{even_checkpoints: true, keep_checkpoints: 0}", "needs keep_checkpoints to be at least 1."),
        ("reward_signals: {extrinsic: }", "Write 'extrinsic: {}' in it for the environment's reward."),
    ],
)
def test_bad_behavior_settings(refusal, settings, message):
    (line,) = refusal(f"behaviors:\n  A:\n    {settings}").splitlines()
    assert line.startswith("my.yaml, line 3: ")
    assert line.endswith(message)


@pytest.mark.parametrize(
    ("parameter", "message"),
    [
        ("fast", "x must be a number, not 'fast'."),
        ("{sampler_type: uniform}", "'sampler_parameters' is missing from x."),
        ("{sampler_type: uniform, sampler_parameters: {mean: 1}}", "It belongs to sampler_type gaussian."),
        ("{sampler_type: uniform, sampler_parameters: {min_value: 2}}", "must not exceed max_value (1.0)."),
        ("{sampler_type: multirangeuniform, sampler_parameters: {intervals: [[1]]}}", "[low, high], not [1.0]."),
        ("{curriculum: [{name: a, value: 1}, {name: b, value: 2}]}", "is needed in all but the last lesson."),
        ("{curriculum: [{value: 1}]}", "'name' is missing from item 1 of curriculum."),
    ],
)
def test_bad_environment_parameters(refusal, parameter, message):
    (line,) = refusal(f"environment_parameters:\n  x: {parameter}").splitlines()
    assert line.startswith("my.yaml, line 2: ")
    assert line.endswith(message)


def test_a_mistake_in_default_settings_is_reported_once(refusal):
    text = "default_settings: {trainer_type: sac, max_steps: -1}\nbehaviors: {A: {hyperparameters: {tau: 0.1}}, B: {}}"
    assert refusal(text) == "my.yaml, line 1: max_steps must be at least 1, not -1."


@pytest.mark.parametrize(
    ("override", "message"),
    [
        (
            "learning_rate=1e-3",
            "unknown key 'learning_rate' in a behavior. It belongs at hyperparameters.learning_rate.",
        ),
        ("network_settings.normalise=true", "unknown key 'normalise' in network_settings. Did you mean 'normalize'?"),
        ("hyperparamters.beta=0", "unknown key 'hyperparamters' in a behavior. Did you mean 'hyperparameters'?"),
        ("max_steps=soon", "max_steps must be a whole number, not 'soon'."),
        ("max_steps.x=1", "'max_steps' is not a section, so it has no 'x'."),
        ("behaviors.Redd.max_steps=1", "there is no behavior 'Redd'. Did you mean 'Red'?"),
        ("torch_settings.device=gpu", "device must be cpu, cuda, cuda:N, mps, xpu or null, not 'gpu'."),
        ("max_steps", "expected NAME=VALUE."),
    ],
)
def test_a_bad_override_is_named_once(refusal, override, message):
    assert refusal("behaviors: {Red: {max_steps: 5}, Blue: {}}", override) == f"--set {override}: {message}"


def test_what_mlagents_lets_pass_loads_with_a_warning(load, caplog):
    config = load("""
        default_settings:
          network_settings: {hiden_units: 8, num_layers: 1}
        behaviors:
          A:
            max_steps: 1
            framework: pytorch
            max_steps: 2
        environment_parameters:
          x:
            curriculum:
              - {name: only, value: 1, completion_criteria: {behavior: A, treshold: 1}}
    """)
    a = config.behavior("A")
    assert (a.max_steps, a.network_settings.hidden_units, a.network_settings.num_layers) == (2, 128, 1)
    assert caplog.messages == [
        "my.yaml, line 7: 'max_steps' is also on line 5. The last one counts.",
        "my.yaml, line 2: ignoring unknown key 'hiden_units' in network_settings. Did you mean 'hidden_units'?",
        "my.yaml, line 6: ignoring unknown key 'framework' in a behavior. It is no longer used.",
        "my.yaml, line 11: ignoring unknown key 'treshold' in completion_criteria. Did you mean 'threshold'?",
        "my.yaml, line 11: ignoring completion_criteria: the last lesson never ends.",
    ]


def doubling(template):
    return "a0: &a0 {k: 1}\n" + "".join(
        f"a{n}: &a{n} " + template.replace("*", f"*a{n - 1}") + "\n" for n in range(1, 25)
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("game:\n\tcount: 1", "line 2: there is a tab"),
        ("game:\n  env:\xa0a\n  count: 1", "line 2: there is a no-break space"),
        ("game:\n    count: 1\n  env: a", "line 3: the indentation"),
        ("game:\n  count: 1\n    env: a", "line 3: unexpected ':'"),
        ("game:\n  count: 1\n  env:a\ndebug: true", "line 3: expected 'key: value'"),
        ('game:\n  env: "C:\\Users\\me"', "line 2: a backslash"),
        ("game:\n  env: 'a\ndebug: true", "line 2: a quote"),
        ("game:\n  env: [a\ndebug: true", "line 2: a bracket"),
        ("game: *nowhere", "line 1: this is not valid YAML (found undefined alias"),
        ("Ball:\n  trainer_type: ppo", "line 1: unknown key 'Ball'. If it is a behavior, indent it under"),
        ("```yaml\ngame: {}\n```", "line 1: a backtick"),
        ("# nothing", "the file is empty"),
        ("- game", "this is a list"),
        ("game: {env: é}".encode("cp1252"), "Save it as UTF-8"),
        ("game: !!python/object/apply:os.getcwd []", "is not allowed"),
        ("game: &a {parameters: *a}", "contains itself"),
        ("game: &a {<<: *a}", "contains itself"),
        pytest.param("game: " + "[" * 500, "nested more than 32 deep", id="deep"),
        pytest.param(doubling("[*, *]"), "more than 50,000 values", id="aliases"),
        pytest.param(doubling("{<<: [*, *]}"), "more than 50,000 values", id="merges"),
        pytest.param(b"#" * 1_000_001, "over 1 MB", id="large"),
    ],
)
def test_unreadable_files(refusal, content, message):
    assert refusal(content).startswith("my.yaml")
    assert message in refusal(content)


def test_paths_that_are_not_files(load):
    load("debug: true")
    with pytest.raises(PlayfieldError, match=r"my.yml: there is no such file. Did you mean 'my.yaml'\?"):
        load_config(Path("my.yml"))
    with pytest.raises(PlayfieldError, match="this is a folder"):
        load_config(Path())


def test_validate_serves_any_model():
    class Wind(BaseModel, extra="forbid"):
        speed: float = 0

    class Parameters(BaseModel, extra="forbid"):
        laps: int = Field(default=1, ge=1)
        surface: Literal["tarmac", "gravel"] = "tarmac"
        wind: Wind = Wind()

    def locate(path):
        return "--param laps=0" if path == ("laps",) else ""

    assert validate(Parameters, {"laps": 2}, locate) == Parameters(laps=2)
    with pytest.raises(PlayfieldError) as caught:
        validate(Parameters, {"laps": 0, "surface": "gravle", "wind": {"sped": 1}, "lap": 1}, locate)
    assert set(str(caught.value).splitlines()) == {
        "--param laps=0: laps must be at least 1, not 0.",
        "surface must be 'tarmac' or 'gravel', not 'gravle'. Did you mean 'gravel'?",
        "unknown key 'sped' in wind. Did you mean 'speed'?",
        "unknown key 'lap'. Did you mean 'laps'?",
    }
