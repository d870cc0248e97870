"""Starting from a run of ML-Agents, and from one of another trainer."""

import itertools
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from lamps import PPO, SHAPE
from mlagents_networks import FOLDER

import playfield
from playfield.config.reading import load_config
from playfield.envs.catalog import open_environment
from playfield.formats.models import Model, Origin, save_model
from playfield.nets.policy import Policy
from playfield.run.planning import Request, make_plan
from playfield.run.players import load_player
from playfield.run.starting import starting_policies
from playfield.run.trainers import design_for
from playfield.spec.errors import PlayfieldError

pytestmark = pytest.mark.usefixtures("lamps")
FLAT = "network_settings.vis_encode_type=fully_connected"
SEEN = np.random.default_rng(0).integers(256, size=(5, *SHAPE), dtype=np.uint8), np.ones((5, 2), np.float32)
TRAINERS = {kind: [f"trainer_type={kind}"] for kind in ("ppo", "sac", "poca", "evolution")}
TRAINERS["shared"] = ["hyperparameters.shared_critic=true"]


@pytest.fixture
def env():
    with open_environment("lamps", 1) as opened:
        yield opened


def mlagents_run(behavior="Watcher", **files):
    (folder := Path("results/theirs", behavior)).mkdir(parents=True)
    for name, fixture in (files or {"checkpoint": "ppo"}).items():
        shutil.copy(FOLDER / f"{fixture}.pt", folder / f"{name}.pt")


def started(env, source, *settings):
    """The policy that a run would begin with, and the one that it takes its weights from."""
    Path("plain.yaml").write_text("default_settings: {}", encoding="utf-8")
    plan = make_plan(Request("plain.yaml", env="lamps", settings=settings, initialize_from=source))
    plan.settle_behaviors(["Watcher"])
    start = starting_policies(plan, env)["Watcher"]
    policy = Policy(design_for(env.behaviors["Watcher"], plan.config.behavior("Watcher")), seed=7)
    policy.start_from(start)
    return policy, start


def saved(spec, *settings):
    config = load_config({"default_settings": {}}, [FLAT, "network_settings.hidden_units=8", *settings])
    policy = Policy(design_for(spec, config.behavior("Watcher")))
    for weights in policy.requires_grad_(False).parameters():
        weights += 0.05
    save_model(Path("start.safetensors"), Model(policy, Origin("Watcher", 0, "lamps", {}, {})))
    return "start.safetensors"


def outputs(policy):
    """With continuous values as they are just before clipping or squashing."""
    distribution, scale = policy(policy.prepare(SEEN))[0], policy.action_range[0]
    return distribution.mean / scale, distribution.log_softmax, distribution.log_std.exp().expand(1, 5) / scale


@pytest.mark.parametrize(("before", "after"), [*itertools.product(TRAINERS, TRAINERS)])
def test_any_trainer_starts_from_any_other(before, after, env):
    source = saved(env.behaviors["Watcher"], *TRAINERS[before])
    if (before, after) == ("ppo", "shared"):
        with pytest.raises(PlayfieldError, match="shared_critic is False there and True here"):
            started(env, source, *TRAINERS[after])
        return
    policy, start = started(env, source, *TRAINERS[after])
    kept = 2 if before == "sac" and after != "sac" else 3  # its deviations aren't constants
    torch.testing.assert_close(outputs(policy)[:kept], outputs(start)[:kept])
    assert policy.design.network.squash_actions == ("sac" in (before, after))
    assert (policy.critic is not None) == (after == "ppo" and before not in ("shared", "evolution"))
    if policy.design.signals and start.design.signals:
        np.testing.assert_allclose(*(each.values(each.prepare(SEEN)) for each in (policy, start)))


def test_a_model_without_goals_keeps_its_plain_layers(env):
    spec = env.behaviors["Watcher"]
    source = saved(spec)
    env.behaviors = {"Watcher": replace(spec, sensors=(spec.sensors[0], replace(spec.sensors[1], is_goal=True)))}
    torch.testing.assert_close(*map(outputs, started(env, source)))
    with pytest.raises(PlayfieldError, match="goal_conditioning_type is none there and hyper here"):
        started(env, source, "network_settings.goal_conditioning_type=hyper")
    source, env.behaviors = saved(env.behaviors["Watcher"]), {"Watcher": spec}
    with pytest.raises(PlayfieldError, match=r"goals from the sensors \[1\], and here they are \[\]"):
        started(env, source)


@pytest.mark.parametrize(
    ("source", "settings", "is_sac"),
    [
        ("theirs", [], False),
        ("results/theirs/Watcher", [], False),
        ("theirs", ["init_path=Watcher-99.pt"], True),
        (None, ["init_path=results/theirs/Watcher/Watcher-99.pt"], True),
    ],
)
def test_a_checkpoint_of_mlagents_is_found(source, settings, is_sac, env):
    mlagents_run(**{"checkpoint": "ppo", "Watcher-99": "sac"})
    policy, start = started(env, source, *settings)
    assert (start.design.varying_std, policy.design.network.widths) == (is_sac, [6, 6])
    torch.testing.assert_close(outputs(policy)[:2], outputs(start)[:2])


def test_a_run_of_mlagents_that_cannot_serve_is_refused(env):
    mlagents_run("Watchers")
    with pytest.raises(PlayfieldError, match="hidden_units is 6 there and 9 here"):
        started(env, "theirs", "network_settings.hidden_units=9")
    with pytest.raises(PlayfieldError, match=r"no checkpoint at .*missing\.pt"):
        started(env, "theirs", "init_path=missing.pt")
    mlagents_run("Other")
    with pytest.raises(PlayfieldError, match=r"no checkpoint for Watcher.*Watchers"):
        started(env, "theirs")


def test_a_run_goes_on_from_mlagents_and_resumes_in_its_shape():
    mlagents_run()
    Path("plain.yaml").write_text("default_settings: {}", encoding="utf-8")
    options = {"env": "lamps", "run_id": "ours", "seed": 1}
    playfield.train("plain.yaml", settings=PPO, initialize_from="theirs", **options)
    run = playfield.train("plain.yaml", resume=True, max_steps=400, **options)
    network = load_player(run.folder).models["Watcher"].policy.design.network
    assert (run.steps, network.hidden_units, network.normalize) == (400 - 256, 6, True)
