"""Tasks that can be learnt only through one kind of sensor."""

import numpy as np
import pytest
from probes import Probe, trained

from playfield.formats.demo_writing import write_demo
from playfield.learn.actors import PolicyActor, RandomActor
from playfield.learn.recording import record
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor

SENSORS = {
    "own": Sensor("own", (1,)),
    "aim": Sensor("aim", (2,), is_goal=True),
    "balls": Sensor("balls", (4, 2), "set"),
    "grid": Sensor("grid", (2, 2, 1), "image", is_raw=True),
}
FLAT = "network_settings.vis_encode_type=fully_connected"


class Quiz(Probe):
    """One choice an episode. The right one is `answer` of a random sign for each sensor."""

    def __init__(self, answer, *names):
        super().__init__(self.ask, lambda seen, actions: (seen, actions.discrete[:, 0] == answer(*seen.T)))
        self.behaviors = {"Probe": BehaviorSpec(tuple(SENSORS[name] for name in names), ActionSpec(branches=(2,)))}
        self.names, self.answer = names, answer

    def ask(self, random, count):
        return random.choice([-1.0, 1.0], (count, len(self.names)))

    def show(self, name, signs):
        if name == "balls":  # one marked ball has the sign, anywhere among padding and others that mislead
            balls = np.zeros((len(signs), 4, 2))
            balls[..., 1] = self.random.integers(-1, 2, (len(signs), 4))
            balls[self.agents, self.random.integers(4, size=len(signs))] = np.stack([signs**2, signs], 1)
            return balls
        if name == "grid":  # clipped to 0 to 1, both signs would look the same
            return np.ones((len(signs), 2, 2, 1)) * np.where(signs > 0, 1.01, 3)[:, None, None, None]
        return np.stack([signs > 0, signs < 0], 1) if name == "aim" else signs[:, None]

    def report(self, rewards):
        shown = (self.show(name, signs).astype(np.float32) for name, signs in zip(self.names, self.seen.T, strict=True))
        return super().report(rewards) | {"observations": tuple(shown)}


def product(*signs):
    return np.prod(signs, 0) > 0


def score(quiz, *settings):
    policy = trained(quiz, FLAT, *settings).actors["Probe"].policy
    chosen = PolicyActor(policy, 0, deterministic=True).act(quiz.reset(5)["Probe"].decisions)
    return np.mean(chosen.discrete[:, 0] == quiz.answer(*quiz.seen.T))


@pytest.mark.parametrize("names", [("balls",), ("grid",), ("own", "aim")], ids=" and ".join)
def test_it_learns_from(names):
    assert score(Quiz(product, *names), "max_steps=6000", "hyperparameters.learning_rate=0.003") > 0.95


@pytest.mark.parametrize(("conditioning", "learns"), [("hyper", True), ("none", False)])
def test_only_a_hypernetwork_lets_a_goal_reverse_a_linear_policy(conditioning, learns):
    settings = f"network_settings.goal_conditioning_type={conditioning}", "network_settings.activation=linear"
    assert (score(Quiz(product, "own", "aim"), "max_steps=4000", *settings) > 0.95) == learns


def test_every_signal_and_cloning_read_every_sensor(tmp_path):
    quiz, demo = Quiz(product, *SENSORS), tmp_path / "shown.demo"
    write_demo(demo, record(quiz, "Probe", {"Probe": RandomActor(ActionSpec(branches=(2,)), 0)}, 64, 0))
    network = "network_settings: {hidden_units: 8, vis_encode_type: fully_connected}"
    settings = [
        f"reward_signals.gail={{demo_path: '{demo}', use_actions: true, {network}}}",
        *(f"reward_signals.{name}={{{network}}}" for name in ("curiosity", "rnd")),
        f"behavioral_cloning={{demo_path: '{demo}'}}",
        "network_settings.memory={memory_size: 8, sequence_length: 4}",
    ]
    statistics = trained(quiz, FLAT, "max_steps=600", *settings).actors["Probe"].statistics
    for loss in ("GAIL", "Curiosity Inverse", "RND", "Pretraining"):
        assert 0 < np.mean(statistics[f"Losses/{loss} Loss"]) < np.inf
