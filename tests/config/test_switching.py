"""`--set trainer_type=...` on a config that was written for another trainer."""

import pytest

import playfield
from playfield.config.reading import load_config
from playfield.config.schema import SACSettings
from playfield.spec.errors import PlayfieldError

PPO = {"buffer_size": 2048, "beta": 0.01, "shared_critic": True}


def switched(document, *settings):
    warnings = []
    return load_config(document, settings, warn=warnings.append).behavior("A").hyperparameters, warnings


@pytest.mark.parametrize(
    "document",
    [
        {"behaviors": {"A": {"hyperparameters": PPO}}},
        {"default_settings": {"hyperparameters": PPO}, "behaviors": {"A": {"hyperparameters": {"batch_size": 999}}}},
        {"default": {"trainer": "ppo", **PPO}, "A": {"batch_size": 999}},
    ],
    ids=["listed", "inheriting", "flat"],
)
def test_sac_gets_its_own_defaults_and_what_is_set(document):
    own, warnings = switched(document, "hyperparameters.tau=0.5", "trainer_type=sac", "hyperparameters.init_entcoef=2")
    assert own == SACSettings(tau=0.5, init_entcoef=2)
    assert warnings == ["--set trainer_type=sac: ignoring the config's hyperparameters, which are for another trainer."]


def test_poca_loses_only_the_shared_critic():
    own, (warning,) = switched({"default_settings": {"hyperparameters": PPO}}, "trainer_type=poca")
    assert (own.buffer_size, own.beta, own.shared_critic) == (2048, 0.01, False)
    assert "shared_critic" in warning


def test_hyperparameters_that_suit_both_stay():
    own, warnings = switched({"default_settings": {"hyperparameters": {"batch_size": 999}}}, "trainer_type=sac")
    assert (own.batch_size, warnings) == (999, [])


@pytest.mark.parametrize(
    ("own", "settings"),
    [
        ({"trainer_type": "sac", "hyperparameters": PPO}, []),
        ({}, ["trainer_type=sac", "hyperparameters.beta=0.1"]),
        ({}, ["trainer_type=poca", "hyperparameters.shared_critic=true"]),
    ],
)
def test_a_contradiction_within_the_file_or_within_the_command_is_still_an_error(own, settings):
    with pytest.raises(PlayfieldError, match="trainer_type ppo"):
        switched({"behaviors": {"A": own}}, *settings)


@pytest.mark.parametrize("trainer", ["sac", "poca"])
@pytest.mark.parametrize("preset", ["racer", "chase", "hummingbird", "car-racing"])
def test_presets_can_be_switched(preset, trainer):
    assert playfield.check(preset, [f"trainer_type={trainer}"]).errors == []
