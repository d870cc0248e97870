from pathlib import Path

import pytest

from playfield.config.parameters import MultiRangeUniform, Uniform
from playfield.config.reading import load_config
from playfield.config.schema import SACSettings
from playfield.spec.errors import PlayfieldError

FLAT = Path(__file__).with_name("flat.yaml")
CURRICULUM = "{measure: progress, thresholds: [0.1, 0.5], parameters: {wall: [1, 2, 4]}}"


def test_default_serves_behaviors_that_are_empty_or_unlisted(caplog):
    config = load_config(FLAT)
    own = config.behavior("Plain")
    assert own == config.behavior("Unlisted") == config.default_settings
    assert (own.max_steps, own.hyperparameters.batch_size, own.network_settings.hidden_units) == (500_000, 256, 64)
    assert (own.network_settings.memory, own.reward_signals.curiosity.network_settings.hidden_units) == (None, 48)
    assert (own.hyperparameters.learning_rate_schedule, own.hyperparameters.beta_schedule) == ("constant", "linear")
    assert (config.layout, caplog.messages) == ("flat", [])


def test_default_merges_one_level_deep():
    own = load_config(FLAT).behavior("Remembering")
    assert (own.network_settings.memory.sequence_length, own.network_settings.memory.memory_size) == (16, 8)
    signals = own.reward_signals
    assert (signals.extrinsic.strength, signals.extrinsic.gamma, signals.curiosity) == (3, 0.99, None)
    assert own.self_play.play_against_latest_model_ratio == 0.25


def test_another_trainer_takes_what_applies_to_it():
    assert load_config(FLAT).behavior("Replaying").hyperparameters == SACSettings(batch_size=256, steps_per_update=20)


def test_set_takes_modern_keys():
    config = load_config(
        FLAT, ["network_settings.num_layers=5", "default_settings.max_steps=7", "behaviors.New.time_horizon=3"]
    )
    assert [own.network_settings.num_layers for own in config.behaviors.values()] == [5] * 4
    assert [own.max_steps for own in config.behaviors.values()] == [7, 10**6, 7, 7]
    assert config.behavior("Remembering").reward_signals.curiosity is None
    with pytest.raises(PlayfieldError, match=r"^--set num_layers=5: .* It belongs at network_settings"):
        load_config(FLAT, ["num_layers=5"])


def test_keys_from_before_reward_signals(load, caplog):
    config = load("""
        default: {trainer: ppo, gamma: 0.9, use_curiosity: false, curiosity_strength: 0.2, curiosity_enc_size: 32}
        Curious:
          use_curiosity: true
          pretraining: {demo_path: a.demo, steps: 5}
    """)
    own, curiosity = config.behavior("Curious"), config.behavior("Curious").reward_signals.curiosity
    assert (curiosity.gamma, curiosity.strength, curiosity.network_settings.hidden_units) == (0.9, 0.2, 32)
    assert (own.reward_signals.extrinsic.gamma, own.behavioral_cloning.steps) == (0.9, 5)
    assert config.default_settings.reward_signals.curiosity is None
    (warning,) = caplog.messages
    assert warning.startswith("my.yaml, line 1: 'gamma' dates this file from ML-Agents 0.13")


def test_keys_that_go_nowhere_are_named_once(load, caplog):
    load("""
        default:
          trainer: sac
          num_update: 1
          hiden_units: 8
          beta: 0.1
        A: {}
        B: {}
    """)
    assert [message.split(". ")[0] for message in caplog.messages] == [
        "my.yaml, line 3: ignoring 'num_update'",
        "my.yaml, line 4: ignoring unknown key 'hiden_units'",
        "my.yaml, line 5: ignoring 'beta'",
    ]
    assert caplog.messages[1].endswith("Did you mean 'hidden_units'?")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trainer: pp0", "trainer must be 'ppo', "),
        ("trainer: offline_bc", "trainer: offline_bc is no longer a trainer. `playfield clone"),
        ("batch_size: many", "batch_size must be a whole number, not 'many'."),
        ("use_recurrent: maybe", "use_recurrent must be true or false, not 'maybe'."),
        ("curiosity_enc_size: 0", "curiosity_enc_size must be at least 1, not 0."),
        ("pretraining: {steps: 1}", "'demo_path' is missing from pretraining."),
        ("self_play: {play_against_current_self_ratio: 2}", "play_against_current_self_ratio must be at most 1"),
    ],
)
def test_errors_cite_the_key_as_it_was_written(refusal, line, message):
    (error,) = refusal(f"default:\n  use_curiosity: true\n  {line}\nA: {{}}\nB: {{}}").splitlines()
    assert error.startswith(f"my.yaml, line 3: {message}")


def test_a_broken_behavior_is_an_error_only_when_it_is_needed(load, refusal, caplog):
    text = "default: {trainer: ppo}\nExample: {use_recurrent: true, memory_size: 3}\n"
    config = load(text + "Mine: {max_steps: 5}")
    assert (list(config.behaviors), config.behavior("Mine").max_steps) == (["Mine"], 5)
    assert caplog.messages == [
        "my.yaml, line 2: memory_size must be even, not 3. This keeps only Example from being trained."
    ]
    with pytest.raises(PlayfieldError, match="line 2: memory_size must be even"):
        config.behavior("Example")
    assert "must be even" in refusal(text)


def assert_is_the_wall(parameter):
    assert [lesson.value for lesson in parameter.curriculum] == [1, 2, 4]
    first, second, last = (lesson.completion_criteria for lesson in parameter.curriculum)
    assert (first.behavior, first.measure, first.threshold, second.threshold, last) == ("A", "progress", 0.1, 0.5, None)
    assert (first.min_lesson_length, first.signal_smoothing) == (1, False)


def test_the_sections_of_0_17_and_0_18(load):
    config = load(f"""
        behaviors: {{A: {{}}}}
        curriculum: {{A: {CURRICULUM}}}
        parameter_randomization:
          resampling-interval: 5000
          mass: {{sampler-type: multirange_uniform, intervals: [[1, 2]]}}
          size: {{sampler_type: uniform, sampler_parameters: {{max_value: 3}}}}
          drag: {{sampler_type: uniform, max_value: 3}}
    """)
    mass, size, drag, wall = config.environment_parameters.values()
    assert mass.sampler_parameters == MultiRangeUniform(intervals=[[1, 2]])
    assert size.sampler_parameters == drag.sampler_parameters == Uniform(max_value=3)
    assert_is_the_wall(wall)
    assert config.layout == "0.17"


@pytest.mark.parametrize("given", ["lessons.yaml", "folder", "folder/A.json"])
def test_separate_files(in_tmp_path, caplog, given):
    Path("lessons.yaml").write_text(f"A: {CURRICULUM}", "utf-8")
    Path("folder").mkdir()
    Path("folder/A.json").write_text(
        '{\n\t"measure": "progress",\n\t"thresholds": [0.1, 0.5],\n\t"parameters": {"wall": [1, 2, 4]}\n}', "utf-8"
    )
    Path("samplers.yaml").write_text("mass: {sampler-type: uniform, max_value: 3}", "utf-8")
    source = {"behaviors": {"A": {}}, "environment_parameters": {"mass": 1, "size": 2}}
    parameters = load_config(source, curriculum=Path(given), sampler=Path("samplers.yaml")).environment_parameters
    assert_is_the_wall(parameters["wall"])
    assert (parameters["mass"].sampler_parameters, parameters["size"]) == (Uniform(max_value=3), 2)
    assert caplog.messages == ["ignoring this 'mass': it is also set at samplers.yaml, line 1."]


def test_mistakes_in_old_curricula_and_samplers(refusal):
    assert refusal("""
        curriculum:
          A:
            measure: progress
            thresholds: [0.1, 5]
            parameters:
              short: [1, 2]
              wall: [1, high, 3]
          B: {parameters: {}}
        parameter_randomization:
          mass: {min_value: 1}
          size: {sampler-type: gamma}
    """).splitlines() == [
        "my.yaml, line 4: item 2 of thresholds must be from 0 to 1 to measure progress, not 5.0.",
        "my.yaml, line 6: short must list 3 values, one more than thresholds.",
        "my.yaml, line 7: item 2 of wall must be a number, not 'high'.",
        "my.yaml, line 8: the curriculum of 'B' has no thresholds.",
        "my.yaml, line 10: 'sampler-type' is missing from mass.",
        "my.yaml, line 11: sampler-type must be 'constant', 'uniform', 'gaussian' or 'multirangeuniform', not 'gamma'.",
    ]
