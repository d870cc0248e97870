from pathlib import Path

import numpy as np

from playfield.config.reading import load_config
from playfield.run.folder import RunFolder
from playfield.run.reports.curves import MOST_POINTS, curve_of, learning_curves
from playfield.run.reports.groups import CLONING_TAG, Run, group_runs

REWARD = "Environment/Cumulative Reward"


def run(name, seed, *settings, scalars=None):
    document = {"game": {"env": "chase"}, "behaviors": {"Attacker": {}, "Defender": {}}}
    config = load_config(document, [f"env_settings.seed={seed}", f"checkpoint_settings.run_id={name}", *settings])
    return Run(RunFolder(Path(name)), config, {"Attacker": scalars or {}})


def described(*runs):
    return [(group.name, len(group.runs), group.label) for group in group_runs(runs)]


def test_seeds_names_hardware_and_bookkeeping_do_not_split_a_group():
    first = run("a-seed1", 1, "checkpoint_settings.initialize_from=start-seed1")
    incidental = ["torch_settings.threads=3", "torch_settings.precision=bf16", "summary_freq=7", "keep_checkpoints=2"]
    second = run("a-seed2", 2, "checkpoint_settings.initialize_from=start-seed2", *incidental)
    assert described(first, second) == [("a", 2, "")]


def test_groups_are_labelled_by_what_differs_within_an_environment():
    assert described(
        run("a", 1), run("b", 1, "hyperparameters.beta=0.5"), run("c", 2), run("d", 1, "game.env=racer", "max_steps=9")
    ) == [("a, c", 2, "beta=0.005"), ("b", 1, "beta=0.5"), ("d", 1, "")]


def test_a_parameter_left_unset_is_called_default():
    labels = [label for *_, label in described(run("a", 1), run("b", 1, "game.parameters.sight=true"))]
    assert labels == ["sight=default", "sight=true"]


def test_a_setting_of_one_behavior_is_labelled_with_its_name():
    label = described(run("a", 1), run("b", 1, "behaviors.Defender.max_steps=9"))[1][2]
    assert label == "behaviors.Attacker.max_steps=500000, behaviors.Defender.max_steps=9"


def test_a_long_label_starts_with_what_no_other_group_has():
    many = ["hyperparameters.batch_size=8", "hyperparameters.beta=0", "hyperparameters.lambd=0.5"]
    label = described(run("a", 1), run("b", 1, *many), run("c", 1, *many, "time_horizon=5"))[2][2]
    assert label == "time_horizon=5, batch_size=8, beta=0.0 and 1 more"


def test_a_repeated_seed_and_a_clone_are_not_more_samples():
    runs = run("a", 1), run("again", 1), run("cloned", 2, scalars={CLONING_TAG: {1: 1.0}})
    assert described(*runs) == [
        ("a", 1, "command=train"),
        ("again", 1, "command=train"),
        ("cloned", 1, "command=clone"),
    ]


def test_the_mean_covers_only_the_steps_that_every_seed_reached():
    whole = run("a", 1, scalars={REWARD: {10: 1.0, 20: 2.0, 30: 3.0, 40: 4.0}})
    killed = run("b", 2, scalars={REWARD: {10: 3.0, 30: 7.0}})
    band = learning_curves(group_runs([whole, killed, run("not begun", 3)]))["Attacker"]["Reward"][0]
    assert np.array(band.mean).tolist() == [[10, 20, 30], [2, 3.5, 5]]
    assert [seed.steps[-1] for seed in band.seeds] == [40, 30]


def test_reward_comes_first_and_losses_are_left_to_tensorboard():
    tags = ["Environment/won", "Losses/Value Loss", "Self-play/ELO", "Held Out/far/Cumulative Reward", REWARD]
    charts = learning_curves(group_runs([run("a", 1, scalars={tag: {1: 1.0} for tag in tags})]))["Attacker"]
    assert list(charts) == ["Reward", "Self-play Elo", "won", "Reward on the held-out set far"]


def test_a_long_curve_is_averaged_down():
    curve = curve_of({step: float(step % 2) for step in range(2 * MOST_POINTS)})
    assert curve.values.tolist() == [0.5] * MOST_POINTS
    assert curve.steps[:2].tolist() == [0.5, 2.5]
