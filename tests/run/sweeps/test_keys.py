from pathlib import Path

import pytest
from sweeps import RATE, made_up, write_match

import playfield
from playfield.config.space import read_file, read_flag
from playfield.games import presets
from playfield.run.request import Request
from playfield.run.sweeps.default_space import default_space
from playfield.run.sweeps.keys import own_values, settle_space
from playfield.run.sweeps.variants import changed, original_of, trial_config

SPACES = Path(__file__).parents[3] / "benchmarks/spaces"


@pytest.fixture(autouse=True)
def _match_without_ray(in_tmp_path, monkeypatch):
    write_match()
    monkeypatch.setattr("playfield.run.sweeps.sweeping.connected", lambda _: pytest.fail("Ray was started"))


def settled(*flags, **options):
    document = original_of(Request("match.py", **options))[1]
    return document, *settle_space(document, map(read_flag, flags))


def test_a_key_may_be_shortened_and_decides_whether_its_range_is_whole():
    flags = "learning_rate=0..1", "gamma=0.5,0.9", "hidden_units=8..64:log", "max_steps=1e4..2e4", "count=8,16"
    space = settled(*flags, "prize=1..2", "senses=1..3")[1]
    assert {key: getattr(values, "whole", None) for key, values in space.items()} == {
        RATE: False,
        "reward_signals.extrinsic.gamma": None,
        "network_settings.hidden_units": True,
        "max_steps": True,
        "game.count": None,
        "game.parameters.prize": False,
        "game.parameters.senses": True,
    }


def test_validation_keeps_the_originals_rules_but_not_its_senses():
    document, _, unscored = settled("prize=1..9", "senses=1..3", "levels=1..9", "beta=0..1", parameters={"prize": 3})
    config = trial_config(made_up(document=document, unscored=unscored), {"game.parameters.prize": 9})
    assert (unscored, config.game.parameters) == (["prize"], {"prize": 9})
    assert config.game.held_out["validation"].parameters == {"prize": 3}


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"vary": "lerning_rate=0..1"}, "--vary lerning_rate=0..1: .*Did you mean 'learning_rate'"),
        ({"vary": "hyperparameters.bta=0..1"}, "--vary hyperparameters.bta=0..1: .*'beta'"),
        ({"vary": {"prise": [1, 2]}}, "Did you mean 'prize'"),
        ({"vary": "learning_rate=0.1..5"}, "learning_rate.*at most 1"),
        ({"vary": "num_epoch=0..4"}, "num_epoch.*at least 1"),
        ({"vary": "senses=0.5..2"}, "senses"),
        ({"vary": "optimizer=adam,moun"}, "muon"),
        ({"vary": "seed=1,2"}, "env_settings.seed can't vary"),
        ({"vary": "game.test.episodes=1,2"}, "never plays the test set"),
        ({"space": "absent.yaml"}, "no such file"),
        ({"trials": 1}, "trials must be a whole number from 2"),
        ({"resume": True}, "no sweep in .*match-sweep"),
    ],
)
def test_mistakes_are_refused_before_ray_starts_and_leave_nothing(options, problem):
    with pytest.raises(playfield.PlayfieldError, match=problem):
        playfield.sweep("match.py", **options)
    assert not Path("results").exists()


def test_a_record_cannot_swap_the_game_for_a_file_that_nobody_named():
    with pytest.raises(playfield.PlayfieldError, match="env can't vary"):
        trial_config(made_up(), {"game.env": "stranger.py"})


def test_a_sweep_is_neither_overwritten_nor_resumed_with_another_aim_nor_trusted():
    record = made_up(document={"game": {"env": str(Path("other.py").resolve())}})
    record.write(Path("results/mine/sweep.json"))
    Path("other.py").write_text("open('sprung', 'w').close()", "utf-8")
    with pytest.raises(playfield.PlayfieldError, match="already exists"):
        playfield.sweep("match.py", run_id="mine")
    with pytest.raises(playfield.PlayfieldError, match="--stop-at differs"):
        playfield.sweep("results/mine", resume=True, stop_at=3)
    with pytest.raises(playfield.PlayfieldError, match="If you trust it"):
        playfield.sweep("results/mine", resume=True)
    assert not Path("sprung").exists()


@pytest.mark.parametrize("trainer", ["ppo", "a2c", "sac", "poca", "evolution"])
def test_the_default_space_is_possible_and_surrounds_the_config(trainer):
    document = {"game": {"env": "gym:CartPole-v1"}, "default_settings": {"trainer_type": trainer}}
    config, _ = changed(document, {})
    space, known = default_space(config, is_timed=True), own_values(config)
    assert len(space) >= 2
    for key, values in space.items():
        assert known[key] in values
        assert [own_values(changed(document, {key: each})[0])[key] for each in values.examples] == values.examples
    assert "max_steps" not in default_space(config, is_timed=False)


@pytest.mark.slow
@pytest.mark.parametrize("file", sorted(SPACES.iterdir()), ids=lambda file: file.stem)
def test_the_benchmarks_spaces_surround_their_presets(file):
    assert file.stem in presets()
    document = original_of(Request(file.stem))[1]
    known, (space, _) = own_values(changed(document, {})[0]), settle_space(document, read_file(file))
    assert [key for key, values in space.items() if known[key] not in values] == []
