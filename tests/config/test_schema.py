import re
from pathlib import Path

import pytest

from playfield.config.fields import Section
from playfield.config.parameters import Uniform
from playfield.config.reading import load_config
from playfield.config.schema import (
    AutoencoderSettings,
    EvolutionSettings,
    GameSettings,
    HeldOutSettings,
    NetworkSettings,
    PPOSettings,
    SACSettings,
    Sensing,
    TorchSettings,
)
from playfield.spec.errors import PlayfieldError

EVERYTHING = Path(__file__).with_name("everything.yaml")
DOCS = Path(__file__).parents[2] / "docs/config.md"


def behavior(**settings):
    return load_config({"behaviors": {"A": settings}}).behavior("A")


def test_defaults_are_those_of_mlagents():
    ppo = behavior()
    assert (ppo.trainer_type, ppo.max_steps, ppo.time_horizon, ppo.keep_checkpoints) == ("ppo", 500_000, 64, 5)
    assert (ppo.hyperparameters.batch_size, ppo.hyperparameters.buffer_size) == (1024, 10240)
    assert (ppo.network_settings.activation, ppo.network_settings.action_range) == ("swish", 3.0)
    assert (ppo.reward_signals.extrinsic.gamma, ppo.reward_signals.gail) == (0.99, None)
    sac = behavior(trainer_type="sac").hyperparameters
    assert (sac.batch_size, sac.buffer_size, sac.learning_rate_schedule) == (128, 50_000, "constant")


def test_choices_are_read_in_any_case():
    config = load_config({"default_settings": {}, "behaviors": {"A": {"trainer_type": "SAC"}}})
    assert config.behavior("A") == behavior(trainer_type="sac")
    assert behavior(init_path="Linear").init_path == "Linear"


def test_keys_follow_others_unless_given():
    ppo = behavior(hyperparameters={"learning_rate_schedule": "constant", "beta_schedule": "linear"}).hyperparameters
    assert (ppo.beta_schedule, ppo.epsilon_schedule) == ("linear", "constant")
    sac = behavior(trainer_type="sac", hyperparameters={"steps_per_update": 20}).hyperparameters
    assert sac.reward_signal_steps_per_update == 20
    assert behavior(self_play={"save_steps": 300}).self_play.team_change == 1500
    assert behavior(even_checkpoints=True, max_steps=1000, keep_checkpoints=3).checkpoint_interval == 333


def test_encoding_size_counts_only_without_network_settings():
    written = {"curiosity": {"encoding_size": 32}, "rnd": {"encoding_size": 32, "network_settings": {"num_layers": 1}}}
    signals = behavior(reward_signals=written).reward_signals
    assert (signals.curiosity.network_settings.hidden_units, signals.rnd.network_settings.hidden_units) == (32, 128)
    assert (signals.extrinsic, signals.rnd.learning_rate) == (None, 1e-4)


def test_behaviors_merge_over_resolved_default_settings(load):
    config = load("""
        default_settings:
          hyperparameters: {batch_size: 64}
          network_settings: {hidden_units: 32, memory: {memory_size: 8}}
        behaviors:
          A:
            hyperparameters: {learning_rate_schedule: constant}
            network_settings: {num_layers: 3, memory: null}
            reward_signals: {curiosity: {}}
          B:
            network_settings:
          C:
    """)
    a = config.behavior("A")
    assert (a.hyperparameters.batch_size, a.hyperparameters.beta_schedule) == (64, "linear")
    assert a.network_settings == NetworkSettings(hidden_units=32, num_layers=3)
    assert a.reward_signals.extrinsic
    assert a.reward_signals.curiosity
    assert config.behavior("B") == config.behavior("C") == config.behavior("unlisted") == config.default_settings


def test_another_trainer_inherits_only_written_hyperparameters():
    blue = load_config(EVERYTHING).behavior("Blue")
    assert blue.hyperparameters == SACSettings(learning_rate=1e-3, batch_size=512)


def test_null_sections_have_their_defaults(load):
    assert load(
        "behaviors:\n  A:\n    hyperparameters:\n    reward_signals:\ngame:\nenv_settings: null"
    ) == load_config({"behaviors": {"A": {}}})


def test_an_unlisted_behavior_names_the_listed_ones():
    with pytest.raises(PlayfieldError, match=r"'Raser' \(it lists Racer, Bird\). Did you mean 'Racer'\?"):
        load_config({"behaviors": {"Racer": {}, "Bird": {}}}).behavior("Raser")


def test_environment_parameters_and_the_game():
    config = load_config(EVERYTHING)
    low, high = config.environment_parameters["wall"].curriculum
    assert (config.environment_parameters["mass"], low.value, low.completion_criteria.threshold) == (2.5, 1, 0.5)
    assert high.value.sampler_parameters == Uniform(min_value=2, max_value=4)
    assert config.game.held_out == {"test": HeldOutSettings(parameters={"tracks": ["hairpin"]}, episodes=20)}


def test_every_key_has_a_description():
    models = [Section]
    for model in models:
        models += [child for child in model.__subclasses__() if child.__module__.startswith("playfield.config")]
    assert [name for model in models for name, field in model.model_fields.items() if not field.description] == []


def test_the_docs_name_every_key_of_ours():
    sections = {
        "game": GameSettings,
        "game.held_out.NAME": HeldOutSettings,
        "hyperparameters": PPOSettings,
        "network_settings": NetworkSettings,
        "torch_settings": TorchSettings,
    }
    keys = {f"{section}.{key}" for section, model in sections.items() for key in model.model_fields}
    documented = set(re.findall(r"^\| `(.+?)`", DOCS.read_text(encoding="utf-8"), flags=re.MULTILINE))
    assert keys <= documented


@pytest.mark.parametrize(
    ("page", "model"), [("images.md", Sensing), ("images.md", AutoencoderSettings), ("evolution.md", EvolutionSettings)]
)
def test_a_section_with_a_page_of_its_own_has_every_key_there(page, model):
    rows = re.findall(r"^\| (.+?) \|", DOCS.with_name(page).read_text(encoding="utf-8"), flags=re.MULTILINE)
    assert model.model_fields.keys() <= set(re.findall(r"`(.+?)`", " ".join(rows)))


def test_the_example_in_the_docs_loads(load):
    example = DOCS.read_text(encoding="utf-8").split("```")[1].removeprefix("yaml")
    assert load(example).behavior("Racer").max_steps == 2_000_000
