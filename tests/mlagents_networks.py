"""Small networks of ML-Agents' own making. Run by a Python that has mlagents 1.1.0, this remakes their fixtures.

Each `NAME.pt` is a checkpoint, and `expected.json` holds what ML-Agents computed from it on `observations`.
"""

import json
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent / "fixtures/mlagents"
STEPS, AGENTS = 2, 2
# Each has sensors (a shape, with an image's channels first; "goal" marks one), actions, settings and a trainer.
NETWORKS = {
    "everything": (
        [(4, 3), (2, 5, 6, "goal"), (3,), (2, 5), (2, "goal")],
        (2, (3, 2)),
        {"normalize": True, "vis_encode_type": "match3", "memory": {"memory_size": 6}},
        "ppo",
    ),
    "shared": ([(3, 20, 28), (2, "goal")], (1, ()), {"num_layers": 1}, "shared"),
    "sac": ([(3, 8, 12), (2,)], (1, (2,)), {"vis_encode_type": "fully_connected"}, "sac"),  # it fits the lamps
    "ppo": ([(3, 8, 12), (2,)], (1, (2,)), {"vis_encode_type": "fully_connected", "normalize": True}, "ppo"),
    "poca": ([(1, 44, 36)], (1, ()), {"vis_encode_type": "nature_cnn", "num_layers": 3}, "poca"),
    "resnet": ([(2, 15, 23)], (1, ()), {"vis_encode_type": "resnet"}, "poca"),
}


def shape_of(sensor):
    return tuple(side for side in sensor if side != "goal")


def observations(sensors):
    """For each sensor, [steps, agents, *shape]. Sets have some padding."""
    random, values = np.random.RandomState(0), []
    for shape in map(shape_of, sensors):
        padding = random.rand(STEPS, AGENTS, shape[0], 1) < 0.4 if len(shape) == 2 else 0
        values.append(np.float32(random.randn(STEPS, AGENTS, *shape) * (1 - padding)))
    return values


def build(sensors, actions, network, trainer):
    """The actor, and any critic of PPO's."""
    import cattr
    from mlagents.trainers.settings import NetworkSettings
    from mlagents.trainers.torch_entities.networks import SharedActorCritic, SimpleActor, ValueNetwork
    from mlagents_envs.base_env import ActionSpec, DimensionProperty, ObservationSpec, ObservationType

    properties = {1: (1,), 2: (4, 1), 3: (1, 2, 2)}
    specs = [
        ObservationSpec(
            shape, tuple(map(DimensionProperty, properties[len(shape)])), ObservationType("goal" in each), ""
        )
        for each, shape in zip(sensors, map(shape_of, sensors), strict=True)
    ]
    settings, signals = cattr.structure({"hidden_units": 6, **network}, NetworkSettings), ["curiosity", "extrinsic"]
    if trainer == "shared":
        return (SharedActorCritic(specs, settings, ActionSpec(*actions), signals),) * 2
    actor = SimpleActor(specs, settings, ActionSpec(*actions), trainer == "sac", trainer == "sac")
    return actor, ValueNetwork(signals, specs, settings) if trainer == "ppo" else None


def main():
    import torch

    torch.manual_seed(0)
    expected = {}
    for name, (sensors, actions, network, trainer) in NETWORKS.items():
        actor, critic = build(sensors, actions, network, trainer)
        # Weights overlap in two short runs of numbers, which is all that the file then has to store.
        pools = torch.randn(1500) * 0.07, torch.randn(300) * 0.5
        seen = [torch.from_numpy(values) for values in observations(sensors)]
        for module in dict.fromkeys(filter(None, (actor, critic))):
            for weights in (each for each in module.parameters() if each.requires_grad):
                strides = {1: [1], 2: [3, 1], 4: [5, 7, 3, 1]}[weights.dim()]
                pool = pools[max(weights[0].numel(), len(weights)) < 40]
                weights.data = pool.as_strided(weights.shape, strides, int(torch.randint(80, ())))
            for processor, values in zip(module.network_body.processors, seen, strict=True):
                if getattr(processor, "normalizer", None):
                    processor.update_normalization(2 * values[0] + 1)
        content = {"Policy": actor.state_dict()}
        if critic:
            content |= {"Optimizer:value_optimizer": {}, "Optimizer:critic": critic.state_dict()}
        torch.save(content, FOLDER / f"{name}.pt")

        memories = [torch.zeros(1, AGENTS, actor.memory_size)] * 2
        for step in zip(*seen, strict=True):
            encoding, memories[0] = actor.network_body(list(step), memories=memories[0])
            values, memories[1] = critic.critic_pass(list(step), memories[1]) if critic else ({}, None)
        gaussian, branches = actor.action_model._get_dists(encoding, torch.ones(AGENTS, sum(actions[1])))
        results = {"mean": gaussian.mean, "std": gaussian.std, "memory": memories[0][0], **values}
        results |= {f"branch {number}": branch.probs for number, branch in enumerate(branches or ())}
        expected[name] = {key: values.double().round(decimals=6).tolist() for key, values in results.items()}
    (FOLDER / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
